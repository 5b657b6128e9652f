# The demo arm in Gazebo, whose gravity is 9.8 and not 9.81.
# Its URDF is exact, so an estimate from the joints' efforts takes `arm_file: urdf`.
/**:
  ros__parameters:
    input: {preset: gazebo, delay: 0.002}  # the sensor is late by one step of the world
    pose_source: model
    gravity: [0.0, 0.0, -9.8]

/**/wrench_transformer:
  ros__parameters:
    target_frames: [world, base_link, tcp]
    touch: {force: 5.0}
    outputs:
      contact: {axes: world, about: tcp}
