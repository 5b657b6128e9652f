# Every parameter of release 0.1.0. Paths start at the repository's root.
/**:
  ros__parameters:
    pose_source: model
    tf_timeout: 0.2
    max_pose_gap: 0.5
    robot_description: >-
      <robot name="turntable"><link name="base"/><link name="flange"/>
      <joint name="turn" type="continuous"><parent link="base"/><child link="flange"/>
      <origin xyz="0.5 0 0"/><axis xyz="0 0 1"/></joint></robot>
    frame_prefix: left/
    gravity: [0.0, 0.0, -9.8]
    gravity_frame: left/base
    inertia_step: 0.04
    input:
      preset: robotiq
      axes: left/flange
      about: left/flange
      acts_on: left/flange
      sign: by_robot
      force_unit: kN
      torque_unit: N*mm
      weight: included
      delay: 0.01
      force_range: [130.0, 130.0, 400.0]
      torque_range: [10.0, 10.0, 20.0]
      convention: ignore
    pose_time: stamp  # the default, which compensate_inertia needs
    payload_file: test/released/samples/payload.yaml
    compensate_inertia: true
    low_pass_hz: 30.0
    tare_window: 0.5

/**/wrench_transformer:
  ros__parameters:
    target_frames: [left/base]
    outputs:
      contact: {axes: left/base, about: left/flange, sign: by_robot}

/**/wrench_statics:
  ros__parameters:
    effort_warning: 0.9
    estimate: {link: left/flange, effort_is_torque: true}

/**/flexible_tool:
  ros__parameters:
    rod_file: test/released/samples/rod.yaml
    mount_frame: left/flange
    mount_mass: other
    step: 0.005
    swing_limit: 0.1
