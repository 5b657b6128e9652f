# The default for cell.launch.py, and a file to copy. docs/nodes.md describes every parameter.

# The transformer and statics read the same sensor, so what is known about it stands under /**.
/**:
  ros__parameters:
    input:
      convention: auto      # obey <topic>/convention where there is one
      # preset: ati         # ur, franka_stiffness, franka_base, kuka_lbr, bota, robotiq, gazebo, mujoco
      # axes: ft_sensor     # these two default to the message's frame_id
      # about: ft_sensor
      # acts_on: gripper    # the first link beyond the sensor
      # sign: on_robot      # a hanging tool reads along gravity; otherwise by_robot
      # weight: included    # removed, if the driver takes the tool's weight away
    gravity: [0.0, 0.0, -9.81]
    # payload_file: tool.yaml   # from `ros2 wrench calibrate`: removes the bias and the tool's weight
    # low_pass_hz: 30.0
    # touch: {force: 5.0}       # N: turns ~/touch and ~/ready on
    # drift: {rate: 0.05}       # N/s: follows the sensor's zero while nothing touches

/**/wrench_transformer:
  ros__parameters:
    target_frames: [base_link]    # ~/base_link/wrench: its axes, about its origin
    outputs:
      contact: {axes: base_link}  # ~/contact/wrench: base axes, still about the sensor

# It runs only with rod_file:=…
/**/flexible_tool:
  ros__parameters:
    mount_frame: tool0
