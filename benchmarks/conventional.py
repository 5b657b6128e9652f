"""A transformer as one writes it first: the stock executor, message objects, NumPy, look-ups."""

from contextlib import suppress
from importlib.util import find_spec

import numpy as np
import rclpy
from geometry_msgs.msg import WrenchStamped
from rclpy.executors import ExternalShutdownException
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.time import Time
from scipy.spatial.transform import Rotation
from sensor_msgs.msg import JointState
from std_msgs.msg import String

from wrench_tools import Robot

DEEP = QoSProfile(depth=500, reliability=ReliabilityPolicy.BEST_EFFORT)  # as our nodes have


class Conventional(Node):
    def __init__(self):
        super().__init__("conventional", automatically_declare_parameters_from_overrides=True)
        self.outputs = {
            frame: self.create_publisher(WrenchStamped, f"~/{frame}/wrench", 100)
            for frame in self.get_parameter("target_frames").value
        }
        self.pose = TfPoses(self) if find_spec("tf2_ros") else ModelPoses(self)
        self.create_subscription(WrenchStamped, "wrench", self.on_wrench, DEEP)

    def on_wrench(self, message):
        f, n = message.wrench.force, message.wrench.torque
        for frame, publisher in self.outputs.items():
            if pose := self.pose(frame, message.header.frame_id):
                rotation, position = pose
                force = rotation @ np.array([f.x, f.y, f.z])
                torque = rotation @ np.array([n.x, n.y, n.z]) + np.cross(position, force)
                out = WrenchStamped()
                out.header.stamp, out.header.frame_id = message.header.stamp, frame
                out.wrench.force.x, out.wrench.force.y, out.wrench.force.z = force
                out.wrench.torque.x, out.wrench.torque.y, out.wrench.torque.z = torque
                publisher.publish(out)


class TfPoses:
    def __init__(self, node):
        import tf2_ros

        self.buffer, self.failure = tf2_ros.Buffer(), tf2_ros.TransformException
        self.listener = tf2_ros.TransformListener(self.buffer, node)

    def __call__(self, target, source):
        with suppress(self.failure):
            found = self.buffer.lookup_transform(target, source, Time()).transform
            p, q = found.translation, found.rotation
            return Rotation.from_quat([q.x, q.y, q.z, q.w]).as_matrix(), np.array([p.x, p.y, p.z])


class ModelPoses:
    """Where there is no tf2."""

    def __init__(self, node):
        self.robot = self.q = None
        latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        node.create_subscription(String, "robot_description", self.on_description, latched)
        node.create_subscription(JointState, "joint_states", self.on_state, DEEP)

    def on_description(self, message):
        self.robot = Robot.from_urdf(message.data)

    def on_state(self, message):
        self.q = dict(zip(message.name, message.position, strict=True))

    def __call__(self, target, source):
        if self.robot:
            pose = self.robot.pose(self.q or np.zeros(len(self.robot.joints)), source, target)
            return pose.rotation, pose.position


if __name__ == "__main__":
    rclpy.init()
    with suppress(KeyboardInterrupt, ExternalShutdownException):
        rclpy.spin(Conventional())
