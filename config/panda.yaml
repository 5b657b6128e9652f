# A Panda under an early franka_ros2, whose links are called panda_…. Today's driver: franka.yaml.
#   ros2 launch wrench_tools cell.launch.py params_file:=panda.yaml \
#     wrench_topic:=/franka_robot_state_broadcaster/external_wrench_in_stiffness_frame

/**:
  ros__parameters:
    input:
      preset: franka_stiffness  # by the robot, with the weight removed
      # The stiffness frame K is set in Desk, and the driver's frame_id does not follow it. With
      # the stock hand K is the hand's TCP; with no hand, write panda_link8.
      axes: panda_hand_tcp
      about: panda_hand_tcp
      acts_on: panda_hand
      # For external_wrench_in_base_frame, use the preset franka_base, and panda_link0 for both
      # axes and about.

/**/wrench_transformer:
  ros__parameters:
    target_frames: [panda_link0, panda_link8]
    outputs:
      contact: {axes: panda_link0}                  # what the world does to the hand
      exerted: {axes: panda_link0, sign: by_robot}  # what the hand does to the world
      base_link: {axes: panda_link0, about: panda_link0}  # under the name that rviz shows

/**/wrench_statics:
  ros__parameters:
    # That driver's URDF has no masses, so ~/gravity and ~/holding need an arm_file.
    # ~/external has the opposite sign to Franka's tau_ext_hat_filtered.
    effort_warning: 0.8
