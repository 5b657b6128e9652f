<?xml version="1.0"?>
<!-- A six-joint arm with a wrist sensor and a 1.2 kg tool that sits off its axis. -->
<robot name="demo_arm">
  <material name="light"><color rgba="0.8 0.8 0.82 1"/></material>
  <material name="dark"><color rgba="0.25 0.27 0.3 1"/></material>
  <material name="blue"><color rgba="0.1 0.45 0.8 1"/></material>
  <material name="orange"><color rgba="0.9 0.5 0.1 1"/></material>

  <link name="world"/>
  <joint name="mount" type="fixed">
    <parent link="world"/>
    <child link="base_link"/>
    <origin xyz="0 0 0"/>
  </joint>
  <link name="base_link">
    <inertial>
      <origin xyz="0 0 0.05"/>
      <mass value="4"/>
      <inertia ixx="0.009733" ixy="0" ixz="0" iyy="0.009733" iyz="0" izz="0.0128"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0.05"/>
      <geometry><cylinder radius="0.08" length="0.1"/></geometry>
      <material name="dark"/>
    </visual>
    <collision><origin xyz="0 0 0.05"/><geometry><cylinder radius="0.08" length="0.1"/></geometry></collision>
  </link>

  <!-- world.sdf gives the joints their damping, for Gazebo alone. -->
  <joint name="shoulder_pan" type="revolute">
    <parent link="base_link"/>
    <child link="shoulder_link"/>
    <origin xyz="0 0 0.1"/>
    <axis xyz="0 0 1"/>
    <limit lower="-3.14" upper="3.14" effort="100" velocity="3"/>
    <dynamics damping="0"/>
  </joint>
  <link name="shoulder_link">
    <inertial>
      <origin xyz="0 0 0.05"/>
      <mass value="3"/>
      <inertia ixx="0.0052" ixy="0" ixz="0" iyy="0.0052" iyz="0" izz="0.0054"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0.05"/>
      <geometry><cylinder radius="0.06" length="0.1"/></geometry>
      <material name="light"/>
    </visual>
    <collision><origin xyz="0 0 0.05"/><geometry><cylinder radius="0.06" length="0.1"/></geometry></collision>
  </link>

  <joint name="shoulder_lift" type="revolute">
    <parent link="shoulder_link"/>
    <child link="upper_arm_link"/>
    <origin xyz="0 0 0.1"/>
    <axis xyz="0 1 0"/>
    <limit lower="-3.14" upper="3.14" effort="100" velocity="3"/>
    <dynamics damping="0"/>
  </joint>
  <link name="upper_arm_link">
    <inertial>
      <origin xyz="0 0 0.2"/>
      <mass value="4"/>
      <inertia ixx="0.05583" ixy="0" ixz="0" iyy="0.05583" iyz="0" izz="0.005"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0.2"/>
      <geometry><cylinder radius="0.05" length="0.4"/></geometry>
      <material name="light"/>
    </visual>
    <collision><origin xyz="0 0 0.2"/><geometry><cylinder radius="0.05" length="0.4"/></geometry></collision>
  </link>

  <joint name="elbow" type="revolute">
    <parent link="upper_arm_link"/>
    <child link="forearm_link"/>
    <origin xyz="0 0 0.4"/>
    <axis xyz="0 1 0"/>
    <limit lower="-3.14" upper="3.14" effort="60" velocity="3"/>
    <dynamics damping="0"/>
  </joint>
  <link name="forearm_link">
    <inertial>
      <origin xyz="0 0 0.125"/>
      <mass value="2"/>
      <inertia ixx="0.01122" ixy="0" ixz="0" iyy="0.01122" iyz="0" izz="0.0016"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0.125"/>
      <geometry><cylinder radius="0.04" length="0.25"/></geometry>
      <material name="light"/>
    </visual>
    <collision><origin xyz="0 0 0.125"/><geometry><cylinder radius="0.04" length="0.25"/></geometry></collision>
  </link>

  <joint name="wrist_1" type="revolute">
    <parent link="forearm_link"/>
    <child link="wrist_1_link"/>
    <origin xyz="0 0 0.25"/>
    <axis xyz="0 0 1"/>
    <limit lower="-3.14" upper="3.14" effort="20" velocity="3"/>
    <dynamics damping="0"/>
  </joint>
  <link name="wrist_1_link">
    <inertial>
      <origin xyz="0 0 0.05"/>
      <mass value="0.8"/>
      <inertia ixx="0.0009117" ixy="0" ixz="0" iyy="0.0009117" iyz="0" izz="0.00049"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0.05"/>
      <geometry><cylinder radius="0.035" length="0.1"/></geometry>
      <material name="dark"/>
    </visual>
    <collision><origin xyz="0 0 0.05"/><geometry><cylinder radius="0.035" length="0.1"/></geometry></collision>
  </link>

  <joint name="wrist_2" type="revolute">
    <parent link="wrist_1_link"/>
    <child link="wrist_2_link"/>
    <origin xyz="0 0 0.1"/>
    <axis xyz="0 1 0"/>
    <limit lower="-3.14" upper="3.14" effort="20" velocity="3"/>
    <dynamics damping="0"/>
  </joint>
  <link name="wrist_2_link">
    <inertial>
      <origin xyz="0 0 0.03"/>
      <mass value="0.6"/>
      <inertia ixx="0.0003637" ixy="0" ixz="0" iyy="0.0003637" iyz="0" izz="0.0003675"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0.03"/>
      <geometry><cylinder radius="0.035" length="0.06"/></geometry>
      <material name="light"/>
    </visual>
    <collision><origin xyz="0 0 0.03"/><geometry><cylinder radius="0.035" length="0.06"/></geometry></collision>
  </link>

  <joint name="wrist_3" type="revolute">
    <parent link="wrist_2_link"/>
    <child link="flange"/>
    <origin xyz="0 0 0.06"/>
    <axis xyz="0 0 1"/>
    <limit lower="-3.14" upper="3.14" effort="20" velocity="3"/>
    <dynamics damping="0"/>
  </joint>
  <link name="flange">
    <inertial>
      <origin xyz="0 0 0.015"/>
      <mass value="0.3"/>
      <inertia ixx="0.0001144" ixy="0" ixz="0" iyy="0.0001144" iyz="0" izz="0.0001838"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0.015"/>
      <geometry><cylinder radius="0.035" length="0.03"/></geometry>
      <material name="dark"/>
    </visual>
    <collision><origin xyz="0 0 0.015"/><geometry><cylinder radius="0.035" length="0.03"/></geometry></collision>
  </link>

  <!-- The sensor measures what passes through this joint: all that follows is its load. -->
  <joint name="sensor_joint" type="fixed">
    <parent link="flange"/>
    <child link="sensor"/>
    <origin xyz="0 0 0.03" rpy="0 0 0.7854"/>
  </joint>
  <link name="sensor">
    <inertial>
      <origin xyz="0.02 -0.01 0.06"/>
      <mass value="1.2"/>
      <inertia ixx="0.0022" ixy="0" ixz="0" iyy="0.0025" iyz="0" izz="0.0009"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0.01"/>
      <geometry><cylinder radius="0.04" length="0.02"/></geometry>
      <material name="blue"/>
    </visual>
    <collision><origin xyz="0 0 0.01"/><geometry><cylinder radius="0.04" length="0.02"/></geometry></collision>
    <visual>
      <origin xyz="0.02 -0.01 0.085"/>
      <geometry><box size="0.07 0.05 0.13"/></geometry>
      <material name="orange"/>
    </visual>
    <collision><origin xyz="0.02 -0.01 0.085"/><geometry><box size="0.07 0.05 0.13"/></geometry></collision>
  </link>

  <joint name="tcp_joint" type="fixed">
    <parent link="sensor"/>
    <child link="tcp"/>
    <origin xyz="0.02 -0.01 0.15"/>
  </joint>
  <link name="tcp"/>

  <!-- Only Gazebo reads the rest. docs/gazebo.md explains the sensor's lines. -->
  <gazebo reference="sensor_joint">
    <preserveFixedJoint>true</preserveFixedJoint>
    <sensor name="wrist" type="force_torque">
      <always_on>true</always_on>
      <update_rate>250</update_rate>
      <topic>wrench</topic>
      <gz_frame_id>sensor</gz_frame_id>
      <frame_id>sensor</frame_id>
      <force_torque><frame>child</frame><measure_direction>child_to_parent</measure_direction></force_torque>
    </sensor>
  </gazebo>
  <!-- The tool passes through the part of world.sdf, so that a part which it lets go cannot press on it. -->
  <gazebo reference="sensor">
    <collision><surface><contact><collide_bitmask>1</collide_bitmask></contact></surface></collision>
  </gazebo>
  <gazebo>
    <plugin filename="gz-sim-joint-state-publisher-system" name="gz::sim::systems::JointStatePublisher">
      <topic>joint_states</topic>
    </plugin>
    <plugin filename="gz-sim-detachable-joint-system" name="gz::sim::systems::DetachableJoint">
      <parent_link>sensor</parent_link><child_model>part</child_model><child_link>body</child_link>
      <attach_topic>/part/attach</attach_topic><detach_topic>/part/detach</detach_topic>
      <suppress_child_warning>true</suppress_child_warning>
    </plugin>
    <plugin filename="gz-sim-joint-trajectory-controller-system" name="gz::sim::systems::JointTrajectoryController">
      <topic>/demo_arm/trajectory</topic>
      <joint_name>shoulder_pan</joint_name><position_p_gain>3000</position_p_gain><velocity_p_gain>30</velocity_p_gain>
      <joint_name>shoulder_lift</joint_name><position_p_gain>3000</position_p_gain><velocity_p_gain>80</velocity_p_gain>
      <joint_name>elbow</joint_name><position_p_gain>1200</position_p_gain><velocity_p_gain>15</velocity_p_gain>
      <joint_name>wrist_1</joint_name><position_p_gain>300</position_p_gain><velocity_p_gain>0</velocity_p_gain>
      <joint_name>wrist_2</joint_name><position_p_gain>300</position_p_gain><velocity_p_gain>0</velocity_p_gain>
      <joint_name>wrist_3</joint_name><position_p_gain>60</position_p_gain><velocity_p_gain>0</velocity_p_gain>
    </plugin>
  </gazebo>
</robot>
