# A KUKA LBR iiwa or Med under lbr_fri_ros2_stack, which runs in the namespace lbr:
#   ros2 launch wrench_tools cell.launch.py params_file:=kuka_lbr.yaml namespace:=lbr \
#     wrench_topic:=force_torque_broadcaster/wrench
# First give the driver the settings in kuka_lbr_driver.yaml. With its defaults, each force reads
# far too low. If it has no estimated_wrench_interface, see "A KUKA LBR" in docs/cell.md.

/**:
  ros__parameters:
    input:
      preset: kuka_lbr
      # The sign is assumed to be on_robot: press the tool down, and the base's z must go negative.

/**/wrench_transformer:
  ros__parameters:
    target_frames: [lbr_link_ee]
    outputs:
      contact: {axes: lbr_link_0}                       # base axes, about the flange
      base_link: {axes: lbr_link_0, about: lbr_link_0}  # under the name that rviz shows
