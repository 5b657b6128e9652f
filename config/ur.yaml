# A Universal Robots arm under ur_robot_driver:
#   ros2 launch wrench_tools cell.launch.py params_file:=ur.yaml \
#     wrench_topic:=/force_torque_sensor_broadcaster/wrench
# The driver's own configuration says `topic_name: ft_data`, but that line has no effect.

/**:
  ros__parameters:
    input:
      preset: ur
      # The driver reports at the pendant's TCP, tool0_controller, which is in tf but not in the
      # URDF. So nothing else says which link the wrench loads.
      acts_on: tool0
      # Right once the pendant's payload is set and the sensor zeroed. Without a payload there,
      # write "included", and give the tool's mass in the URDF.
      weight: removed
      # The sign is assumed to be on_robot: press the tool down, and base_link's z must go negative.

/**/wrench_transformer:
  ros__parameters:
    target_frames: [base_link, tool0]
    outputs:
      contact: {axes: base_link}  # base axes, about the pendant's TCP

/**/wrench_statics:
  ros__parameters:
    # `effort` in /joint_states is in N·m only if the driver has use_currents_as_efforts:=false.
    # Otherwise it is the motor's current.
    effort_warning: 0.8
