# A Franka FR3 with the Franka Hand, under franka_ros2. Start the driver with load_gripper:=true.
#   ros2 launch wrench_tools cell.launch.py params_file:=franka.yaml \
#     wrench_topic:=franka_robot_state_broadcaster/external_wrench_in_stiffness_frame
# If the driver runs in a namespace, as in Franka's own example, give that to the launch too.
# For a Panda, write fer_ in place of fr3_. For an FP3, write fp3_.

/**:
  ros__parameters:
    input:
      preset: franka_stiffness  # by the robot, with the weight removed
      # The wrench is in Franka's stiffness frame K, and the driver's frame_id does not follow K.
      # With the Franka Hand, K is the hand's TCP. With no hand, write fr3_link8 in all three lines.
      axes: fr3_hand_tcp
      about: fr3_hand_tcp
      acts_on: fr3_hand
      # For external_wrench_in_base_frame, use the preset franka_base, and fr3_link0 for both
      # axes and about.

/**/wrench_transformer:
  ros__parameters:
    target_frames: [base, fr3_link8]
    outputs:
      contact: {axes: base}                  # what the world does to the hand
      exerted: {axes: base, sign: by_robot}  # what the hand does to the world
      base_link: {axes: base, about: base}   # the same as base, under the name that rviz shows

/**/wrench_statics:
  ros__parameters:
    # ~/external has the opposite sign to Franka's tau_ext_hat_filtered.
    effort_warning: 0.8
