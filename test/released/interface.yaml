# All that the releases up to 0.2.0 offer. It must keep working: never remove a line here.
# A topic under `replaced` is gone on purpose, and CHANGELOG.md has the upgrade step.

# The exported names. In a call, `=` marks an argument with a default, and those after `*` are
# given by name.
python:
  Convention:
    call: (axes, about, acts_on=, sign=, force_unit=, torque_unit=, weight=, assumed=)
    attributes: [axes, about, acts_on, sign, force_unit, torque_unit, weight, assumed, scales]
    methods:
      from_json: (text)
      from_si_on_robot: (wrench)
      to_json: (**more)
      to_si_on_robot: (reading)
  Payload:
    call: (frame, mass, com, bias=, inertia=, uncertainty=)
    attributes: [frame, mass, com, bias, inertia, uncertainty]
    methods:
      as_dict: ()
      from_file: (path)
      save: (path)
      weight: (gravity_in_frame)
  Pipeline:
    call: (config, *, node=, urdf=)
    attributes: [dropped, ready, stages, tool, touch]
    methods:
      add_joint_state: (stamp_ns, positions, velocities=, efforts=)
      add_message: (message, *, static=)
      add_transform: (stamp_ns, parent, child, parent_T_child, *, static=)
      add_wrench: (stamp_ns, frame, wrench)
      clear_tare: ()
      hold: (part, stamp_ns=)
      release: ()
      set_parameters: (changes)
      take_problems: ()
      tare: ()
      weigh: ()
  Pose:
    call: (rotation=, position=)
    attributes: [position, rotation, shape]
    methods:
      __getitem__: (index)
      __matmul__: (other)
      as_matrix: ()
      from_matrix: (matrix)
      from_xyz_quat_xyzw: (xyz, quat_xyzw)
      from_xyz_rpy: (xyz=, rpy=)
      inverse: ()
      rotate: (vector)
      twist_matrix: (order)
      wrench_matrix: (order)
  Robot:
    attributes: [effort_limits, inertial_parameters, joints, links, name, prismatic_joints, root]
    methods:
      check: ()
      coriolis_matrix: (q, v)
      coriolis_torques: (q, v)
      equations: ()
      estimate_wrench: (q, external, link)
      external_torques: (q, wrench, link, *, axes=, about=)
      forward_dynamics: (q, v, torques, contacts=)
      from_file: (path, *, gravity=, xacro_args=, arm_file=)
      from_urdf: (text, *, gravity=, arm_file=)
      gravity_torques: (q)
      holding_torques: (q, wrench, link, *, axes=, about=)
      inverse_dynamics: (q, v, a, contacts=)
      jacobian: (q, link, *, axes, about, order)
      kinetic_energy: (q, v)
      largest_force: (q, link, direction, *, axes=)
      mass_matrix: (q)
      pose: (q, link, base=)
      potential_energy: (q)
      regressor: (q, v, a)
  Rod:
    call: (length, radius, youngs_modulus, shear_modulus, density, damping=, gravity=, tip_force=,
      tip_torque=, tip_mass=)
    attributes: [length, radius, youngs_modulus, shear_modulus, density, damping, gravity,
      tip_force, tip_torque, tip_mass, mass]
    methods:
      frequencies: (gravity=, *, count=)
      from_file: (path)
      sag: (gravity=)
      shape_move: (times, base_T_mount, *, settle=, step=, smoothing=)
      simulate: (times, base_T_mount, *, settle=, step=, smoothing=)
  Twist:
    call: (angular=, linear=)
    attributes: [angular, linear, shape]
    methods:
      __add__: (other)
      __getitem__: (index)
      __mul__: (factor)
      __neg__: ()
      __rmul__: (factor)
      __sub__: (other)
      as_vector: (order)
      from_vector: (vector, order)
      shifted_to: (point)
      velocity_at: (point)
  Wrench:
    call: (force=, torque=)
    attributes: [force, shape, torque]
    methods:
      __add__: (other)
      __getitem__: (index)
      __mul__: (factor)
      __neg__: ()
      __rmul__: (factor)
      __sub__: (other)
      as_vector: (order)
      from_message: (message)
      from_vector: (vector, order)
      line_of_action: ()
      power: (twist)
      shifted_to: (point)
      to_message: (*, frame_id=, stamp=)
  WrenchToolsError: {}
  calibrate:
    call: (recording, *, sign=, axes=, about=, force_unit=, torque_unit=, delay=, scale=, output=,
      **flags)
  check_power:
    call: (transform, a_T_b=, tolerance=)
  diagnose:
    call: (recording, *, mass=, **flags)
  identify:
    call: (recording, *, output=, output_urdf=, plot=, effort_scale=, loaded=, load_mass=, **flags)
  process:
    call: (recording, config, *, output=, ignore_tool=, **flags)
  read_recording:
    call: (**flags)

# The attributes of what these calls return. Those of `tuples` also unpack, in this order.
results:
  check_power: [passed, error, verdict]
  Pipeline.add_wrench: [name, stamp, wrench, convention, frame]
  Pipeline.tare: [done, success, message]
  Rod.sag: [tip_pose, shape, potential_energy, base_wrench, tip]
  Rod.simulate: [times, tips, tip_speeds, base_wrenches, offsets, move_end, shape_times, shapes,
    is_rough, residual_swing]
  Rod.shape_move: [times, poses, planned, shaped, detour, detour_angle]
tuples:
  Wrench.line_of_action: [point, force, moment]
  Robot.check: [name, passed, faults]
  Robot.equations: [joints, q, v, mass_matrix, coriolis_matrix, gravity]
  Robot.estimate_wrench: [wrench, blind]
  Robot.largest_force: [force, joint]

entry_points:
  console_scripts: [wrench-tools, wrench_transformer, wrench_statics, flexible_tool]
  ros2cli.command: [wrench]

# Each verb's flags, with the number of values that each takes (`+`: one or more), or its choices.
flags:
  transform:
    {--force: 3, --torque: 3, --xyz: 3, --rpy: 3, --quat: 4, --inverse: 0, --angular: 3,
    --linear: 3, --json: 0}
  statics:
    {--xacro-args: +, --joints: +, --gravity: 3, --frame: 1, --force: 3, --torque: 3, --axes: 1,
    --sign: [on_robot, by_robot], --largest-force: 3, --arm-file: 1, --json: 0}
  dynamics:
    {--xacro-args: +, --joints: +, --gravity: 3, --velocities: +, --accelerations: +, --torques: +,
    --symbolic: 0, --check: 0, --latex: 0, --frame: 1, --force: 3, --torque: 3, --axes: 1,
    --sign: [on_robot, by_robot], --arm-file: 1, --json: 0}
  calibrate:
    {--topic: 1, --frame: 1, --base: 1, --urdf: 1, --xacro-args: +, --columns: +,
    --time-unit: [s, ms, us, ns], --units: +, --rate: 1, --scale: 6, --live: 0, --duration: 1,
    -o: 1, --output: 1,
    --sign: [on_robot, by_robot], --axes: [sensor, base], --about: [sensor, base],
    --force-unit: [N, kN, lbf, kgf], --torque-unit: [N*m, N*mm, lbf*in, lbf*ft], --delay: 1,
    --gravity: 3, --json: 0}
  doctor:
    {--topic: 1, --frame: 1, --base: 1, --urdf: 1, --xacro-args: +, --columns: +,
    --time-unit: [s, ms, us, ns], --units: +, --rate: 1, --live: 0, --duration: 1,
    --mass: 1, --gravity: 3, --json: 0}
  process:
    {--topic: 1, --frame: 1, --base: 1, --urdf: 1, --xacro-args: +, --columns: +,
    --time-unit: [s, ms, us, ns], --units: +, --rate: 1, --ignore-tool: 0,
    --config: 1, -o: 1, --output: 1, --json: 0}
  report:
    {--topic: 1, --frame: 1, --base: 1, --urdf: 1, --xacro-args: +, --columns: +,
    --time-unit: [s, ms, us, ns], --units: +, --rate: 1, --config: 1, --payload: 1,
    --ignore-tool: 0, -o: 1, --output: 1, --mass: 1, --gravity: 3, --json: 0}
  identify:
    {--topic: 1, --frame: 1, --base: 1, --urdf: 1, --xacro-args: +, --columns: +,
    --time-unit: [s, ms, us, ns], --units: +, --rate: 1, --gravity: 3, -o: 1, --output: 1,
    --output-urdf: 1, --plot: 1, --effort-scale: +, --loaded: +, --load-mass: 1, --json: 0}
  demo:
    {--duration: 1, --rod: 0, --json: 0}
  rod sag:
    {--gravity: 3, --json: 0}
  rod modes:
    {--gravity: 3, --json: 0, --count: 1}
  rod simulate:
    {--gravity: 3, --json: 0, --rotate: 3, --degrees: 0, --translate: 3, --duration: 1, --move: 1,
    --columns: +, --time-unit: [s, ms, us, ns], --settle: 1, --step: 1, --smoothing: 1, --plot: 1,
    -o: 1, --output: 1}
  rod shape:
    {--gravity: 3, --json: 0, --rotate: 3, --degrees: 0, --translate: 3, --duration: 1, --move: 1,
    --columns: +, --time-unit: [s, ms, us, ns], --settle: 1, --step: 1, --smoothing: 1, --plot: 1,
    -o: 1, --output: 1}

# The JSON keys of each command. A dot leads into an object, or into the objects of a list.
json:
  transform --angular 0 0 1:
    [force, torque, angular, linear, power]
  statics seesaw.urdf --joints tilt=0 --frame tool --largest-force 0 0 1:
    [joints, gravity, external, holding, largest_force.force, largest_force.joint]
  dynamics seesaw.urdf --joints tilt=0:
    [joints, mass_matrix, coriolis_matrix, gravity, torque, acceleration, energy.kinetic,
    energy.potential, taken_as_zero]
  dynamics seesaw.urdf --check:
    [passed, checks.name, checks.passed, checks.faults]
  dynamics seesaw.urdf --symbolic:
    [joints, mass_matrix, coriolis_matrix, gravity]
  calibrate poses.csv:
    [schema, frame, mass, com, bias.force, bias.torque, uncertainty.confidence, uncertainty.mass,
    uncertainty.com, uncertainty.bias.force, uncertainty.bias.torque, residual.force,
    residual.torque, coverage, used, set_aside, notes, exports.control_toolbox,
    exports.admittance_controller, exports.urdf]
  calibrate payload.yaml:
    [schema, frame, mass, com, bias.force, bias.torque, inertia.ixx, inertia.ixy, inertia.ixz,
    inertia.iyy, inertia.iyz, inertia.izz, uncertainty.confidence, uncertainty.mass,
    uncertainty.com, uncertainty.bias.force, uncertainty.bias.torque, uncertainty.inertia.ixx,
    uncertainty.inertia.ixy, uncertainty.inertia.ixz, uncertainty.inertia.iyy,
    uncertainty.inertia.iyz, uncertainty.inertia.izz, exports.control_toolbox,
    exports.admittance_controller, exports.urdf]
  doctor poses.csv:
    [sign, axes, about, swapped, delay, delay_margin, mount_rpy, gravity, force_unit, torque_unit,
    mass, com, doubts, rivals.sign, rivals.axes, rivals.about, rivals.swapped, rivals.mount,
    rivals.tilt, rivals.force_rms, rivals.torque_rms, parameters, scale, joints_in_degrees,
    alternatives]
  identify joints.csv --urdf seesaw.urdf -o new_arm.yaml:
    [schema, robot, joints.tilt.mass, residual.tilt.before, residual.tilt.after, needs_motion,
    seconds, warnings]
  process poses.csv --config cell.yaml -o out.csv:
    [read, written, dropped, outputs.base, notes]
  report poses.csv -o out.html:
    [output]
  rod sag rod.yaml:
    [tip, tip_direction, base_wrench.force, base_wrench.torque, potential_energy, mass, gravity,
    shape, buckled]
  rod modes rod.yaml:
    [frequencies, damping_ratios]
  rod simulate rod.yaml --translate 0 0.01 0 --duration 0.2 --step 0.01 --settle 0.05:
    [move_duration, peak_tip_speed, peak_force, peak_torque, residual_swing, step, rough]
  rod shape rod.yaml --translate 0 0.01 0 --duration 0.2 --step 0.01 --settle 0.05:
    [planned.move_duration, planned.peak_tip_speed, planned.peak_force, planned.peak_torque,
    planned.residual_swing, planned.step, planned.rough, shaped.move_duration,
    shaped.peak_tip_speed, shaped.peak_force, shaped.peak_torque, shaped.residual_swing,
    shaped.step, shaped.rough, reduction, detour, detour_angle]
  demo --duration 0.2:
    [passed, errors.force, errors.torque, errors.joint_torque, messages]

launch:
  cell.launch.py:
    [wrench_topic, joint_states_topic, params_file, payload_file, rod_file, namespace, use_sim_time,
    rviz, rviz_config, arm_file]
  demo.launch.py: [rviz, rod, domain]
  gazebo.launch.py: [rviz, gui, domain]

# Parameters with their defaults, and topics and services with their types. The outputs are those of
# samples/parameters.yaml. `with_tf2` lists the further topics under `pose_source: tf2`.
nodes:
  wrench_transformer:
    parameters:
      <<:
        - &poses
          pose_source: tf2
          tf_timeout: 0.1
          max_pose_gap: 0.25
          robot_description: ""
          frame_prefix: ""
          gravity: [0.0, 0.0, -9.81]
          gravity_frame: ""
          inertia_step: 0.02
        - &wrench
          input.preset: ""
          input.axes: ""
          input.about: ""
          input.acts_on: ""
          input.sign: ""
          input.force_unit: ""
          input.torque_unit: ""
          input.weight: ""
          input.delay: 0.0
          input.force_range: [0.0, 0.0, 0.0]
          input.torque_range: [0.0, 0.0, 0.0]
          input.convention: auto
          pose_time: stamp
          payload_file: ""
          compensate_inertia: true
          low_pass_hz: 0.0
          tare_window: 0.25
          input.stamp: auto
          input.scale: [1.0, 1.0, 1.0, 1.0, 1.0, 1.0]
          touch.force: 0.0
          touch.torque: 0.0
          drift.rate: 0.0
          drift.limit: 10.0
      target_frames: [""]
      outputs.contact.axes: ""
      outputs.contact.about: ""
      outputs.contact.sign: on_robot
      outputs.contact.dead_band: [0.0, 0.0]
    subscribes: &inputs
      <<: &model
        /joint_states: sensor_msgs/msg/JointState
        /robot_description: std_msgs/msg/String
      /wrench: geometry_msgs/msg/WrenchStamped
      /wrench/convention: std_msgs/msg/String
      /held_part: geometry_msgs/msg/InertiaStamped
    with_tf2:
      subscribes: &tf2
        /tf: tf2_msgs/msg/TFMessage
        /tf_static: tf2_msgs/msg/TFMessage
      publishes:
        /tf: tf2_msgs/msg/TFMessage
    publishes:
      /diagnostics: diagnostic_msgs/msg/DiagnosticArray
      ~/left/base/wrench: geometry_msgs/msg/WrenchStamped
      ~/left/base/wrench/convention: std_msgs/msg/String
      ~/contact/wrench: geometry_msgs/msg/WrenchStamped
      ~/contact/wrench/convention: std_msgs/msg/String
      ~/line_of_action: visualization_msgs/msg/Marker
      ~/tool_markers: visualization_msgs/msg/MarkerArray
      ~/tool: std_msgs/msg/String
      ~/touch: std_msgs/msg/Bool
      ~/ready: std_msgs/msg/Bool
    serves:
      ~/tare: std_srvs/srv/Trigger
      ~/clear_tare: std_srvs/srv/Trigger
      ~/weigh: std_srvs/srv/Trigger
      ~/release: std_srvs/srv/Trigger
  wrench_statics:
    parameters:
      <<: [*poses, *wrench]
      effort_warning: 0.8
      estimate.link: ""
      estimate.effort_is_torque: false
      estimate.effort: ""
      estimate.effort_scale: [0.0]
      estimate.bandwidth_hz: 10.0
      estimate.force_only: false
      arm_file: ""
    subscribes: *inputs
    publishes:
      /diagnostics: diagnostic_msgs/msg/DiagnosticArray
      ~/gravity: sensor_msgs/msg/JointState
      ~/coriolis: sensor_msgs/msg/JointState
      ~/external: sensor_msgs/msg/JointState
      ~/holding: sensor_msgs/msg/JointState
      ~/rviz/external: sensor_msgs/msg/JointState
      ~/rviz/holding: sensor_msgs/msg/JointState
      ~/estimated/torques: sensor_msgs/msg/JointState
      ~/estimated/wrench: geometry_msgs/msg/WrenchStamped
      ~/estimated/wrench/convention: std_msgs/msg/String
      ~/external_markers: visualization_msgs/msg/MarkerArray
      ~/holding_markers: visualization_msgs/msg/MarkerArray
    replaced: [~/rviz/external, ~/rviz/holding]
    serves:
      ~/tare: std_srvs/srv/Trigger
  flexible_tool:
    parameters:
      <<: *poses
      rod_file: ""
      mount_frame: ""
      mount_mass: auto
      step: 0.004
      swing_limit: 0.0
    subscribes: *model
    with_tf2:
      subscribes: *tf2
    publishes:
      /diagnostics: diagnostic_msgs/msg/DiagnosticArray
      ~/mount/wrench: geometry_msgs/msg/WrenchStamped
      ~/mount/wrench/convention: std_msgs/msg/String
      ~/shape: visualization_msgs/msg/MarkerArray
    serves: {}
