# The demo arm's sensor has the awkward habits of a real one: it reports the wrench by the robot,
# with its torque in N*mm. Its driver takes the tool's weight away.
/**/wrench_transformer:
  ros__parameters:
    input: {sign: by_robot, torque_unit: N*mm, weight: removed}
    pose_source: model
    target_frames: [base_link, sensor, tcp]
    touch: {force: 5.0}
    outputs:
      contact: {axes: base_link, about: tcp}

/**/wrench_statics:
  ros__parameters:
    input: {sign: by_robot, torque_unit: N*mm, weight: removed}

/**/flexible_tool:
  ros__parameters:
    pose_source: model
    mount_frame: tcp
    swing_limit: 0.05
