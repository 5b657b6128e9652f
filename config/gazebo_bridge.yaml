# For ros_gz_bridge. The first three are all that a cell needs; the rest drive the demo arm.
- {topic_name: /clock, ros_type_name: rosgraph_msgs/msg/Clock, gz_type_name: gz.msgs.Clock, direction: GZ_TO_ROS}
- {topic_name: /wrench, ros_type_name: geometry_msgs/msg/WrenchStamped, gz_type_name: gz.msgs.Wrench, direction: GZ_TO_ROS, publisher_queue: 200}
- {topic_name: /joint_states, ros_type_name: sensor_msgs/msg/JointState, gz_type_name: gz.msgs.Model, direction: GZ_TO_ROS, publisher_queue: 200}

- {topic_name: /push, ros_type_name: std_msgs/msg/Bool, gz_type_name: gz.msgs.Boolean, direction: ROS_TO_GZ}
- {topic_name: /grip, ros_type_name: std_msgs/msg/Bool, gz_type_name: gz.msgs.Boolean, direction: ROS_TO_GZ}
- {topic_name: /demo_arm/trajectory, ros_type_name: trajectory_msgs/msg/JointTrajectory, gz_type_name: gz.msgs.JointTrajectory, direction: ROS_TO_GZ}
