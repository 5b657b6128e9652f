# Settings for lbr_fri_ros2_stack itself. Merge one block into the driver's file of controllers,
# which its launch argument ctrl_cfg names. docs/cell.md says which block your version needs.

# For kuka_lbr.yaml: the driver's own wrench, at its full size.
/**/estimated_wrench_interface:
  ros__parameters:
    wrench_estimator:
      damping: 0.001  # not 0, which divides by zero in a singular pose
      force_x_th: 0.0
      force_y_th: 0.0
      force_z_th: 0.0
      torque_x_th: 0.0
      torque_y_th: 0.0
      torque_z_th: 0.0

# For no_sensor.yaml with `effort: external`: the external torques as `effort` in joint_states.
/**/joint_state_broadcaster:
  ros__parameters:
    joints: [lbr_A1, lbr_A2, lbr_A3, lbr_A4, lbr_A5, lbr_A6, lbr_A7]
    interfaces: [position, velocity, external_torque]
    map_interface_to_joint_state:
      effort: external_torque
