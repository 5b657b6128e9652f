# A KUKA LBR iiwa or Med under lbr_fri_ros2_stack, which runs in the namespace lbr:
#   ros2 launch wrench_tools cell.launch.py params_file:=kuka_lbr.yaml namespace:=lbr \
#     wrench_topic:=force_torque_broadcaster/wrench

/**:
  ros__parameters:
    input:
      # The driver subtracts 2 N and 0.5 N·m on each axis, so 10 N reads as 8 N. To stop that, set
      # force_x_th to torque_z_th, all six, to 0 in its lbr_system_config.yaml.
      preset: kuka_lbr
      # The sign is assumed to be on_robot: press the tool down, and the base's z must go negative.

/**/wrench_transformer:
  ros__parameters:
    target_frames: [lbr_link_ee]
    outputs:
      contact: {axes: lbr_link_0}                       # base axes, about the flange
      base_link: {axes: lbr_link_0, about: lbr_link_0}  # under the name that rviz shows
