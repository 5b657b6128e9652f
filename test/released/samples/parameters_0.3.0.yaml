# The old value of each default that 0.3.0 changed, and the least with which the nodes start.
/**:
  ros__parameters:
    pose_source: model
    compensate_inertia: false
    input: {stamp: header}

/**/wrench_transformer:
  ros__parameters:
    outputs:
      contact: {axes: base}

/**/wrench_statics:
  ros__parameters:
    state_file: ""

/**/flexible_tool:
  ros__parameters:
    rod_file: test/released/samples/rod.yaml
    mount_frame: tool
