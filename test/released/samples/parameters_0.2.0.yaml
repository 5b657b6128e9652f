# Every parameter that release 0.2.0 added, and the least with which the nodes start.
/**:
  ros__parameters:
    pose_source: model
    pose_time: predict
    input:
      stamp: arrival
      scale: [1.0, -1.0, 1.0, 0.001, 0.001, 0.001]
    touch: {force: 5.0, torque: 0.5}
    drift: {rate: 0.02, limit: 4.0}

/**/wrench_transformer:
  ros__parameters:
    outputs:
      contact: {axes: base, dead_band: [1.0, 0.1]}

/**/wrench_statics:
  ros__parameters:
    arm_file: test/released/samples/arm.yaml
    estimate: {link: tool, effort: external, effort_scale: [-1.0], bandwidth_hz: 5.0, force_only: true}

/**/flexible_tool:
  ros__parameters:
    rod_file: test/released/samples/rod.yaml
    mount_frame: tool
