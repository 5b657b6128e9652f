# Hand guiding with admittance_controller: see docs/force_controllers.md.
#   ros2 launch wrench_tools hand_guiding.launch.py

/**:
  ros__parameters:
    # On a real arm, use the parameters and the payload file from `commission`.
    input: {weight: removed, force_range: 100.0}
    pose_source: model
    pose_time: predict

/**/wrench_transformer:
  ros__parameters:
    touch: {force: 50.0}  # ~/ready needs a threshold
    outputs:
      # With a dead band, the output sends zeros on a fault.
      admittance: {axes: tcp, about: tcp, dead_band: [1.5, 0.1]}
      contact: {axes: base_link, about: tcp}  # for rviz

controller_manager:
  ros__parameters:
    update_rate: 100
    joint_state_broadcaster:
      type: joint_state_broadcaster/JointStateBroadcaster
    admittance_controller:
      type: admittance_controller/AdmittanceController
      node_options_args: [-r, "~/wrench_reference:=wrench_transformer/admittance/wrench"]

admittance_controller:
  ros__parameters:
    joints: [shoulder_pan, shoulder_lift, elbow, wrist_1, wrist_2, wrist_3]
    command_interfaces: [position]
    state_interfaces: [position]
    kinematics:
      plugin_name: kinematics_interface_kdl/KinematicsInterfaceKDL
      plugin_package: kinematics_interface
      base: base_link
      tip: tcp
      alpha: 0.0005
    control: {frame: {id: tcp}}
    fixed_world_frame: {frame: {id: base_link}}
    # The controller adds ~/wrench_reference to its own sensor, so that sensor must read zero.
    ft_sensor: {name: zero_sensor, frame: {id: tcp}, filter_coefficient: 1.0}
    # The weight is removed already.
    gravity_compensation: {frame: {id: tcp}, CoG: {pos: [0.0, 0.0, 0.0], force: 0.0}}
    admittance:
      selected_axes: [true, true, true, true, true, true]
      mass: [8.0, 8.0, 8.0, 0.4, 0.4, 0.4]
      # Without a stiffness, damping_ratio has no effect. The damping is mass times joint_damping.
      stiffness: [0.0, 0.0, 0.0, 0.0, 0.0, 0.0]
      damping_ratio: [1.0, 1.0, 1.0, 1.0, 1.0, 1.0]
      joint_damping: 25.0
