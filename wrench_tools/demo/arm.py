"""The made-up arm: a driver, a sensor and, where tf2 is installed, a state publisher in one."""

import sys
from time import monotonic

from geometry_msgs.msg import TransformStamped, WrenchStamped
from rclpy.node import Node
from sensor_msgs.msg import JointState
from std_msgs.msg import String

from wrench_tools import cdr, demo
from wrench_tools.demo import story
from wrench_tools.errors import WrenchToolsError
from wrench_tools.nodes import topics
from wrench_tools.nodes.loop import Loop
from wrench_tools.nodes.main import run
from wrench_tools.robot import urdf
from wrench_tools.robot.tree import Tree
from wrench_tools.spatial import flat
from wrench_tools.spatial.arrays import Array

_PERIOD = 0.002
_WRENCHES_A_JOINT_STATE, _WRENCHES_A_TF = 2, 20


class DemoArm:
    def __init__(self) -> None:
        if not demo.is_isolated():
            raise WrenchToolsError("made-up joint states must not reach a real robot: run the demo")
        self.node = node = Node("demo_arm")
        self.loop, self.tree = Loop(node), Tree(urdf.read_file(demo.URDF))
        self._wrenches = topics.offer(node, WrenchStamped, "wrench")
        self._states = topics.offer(node, JointState, "joint_states")
        description = node.create_publisher(String, "robot_description", topics.latched())
        description.publish(String(data=demo.URDF.read_text()))
        self._tf = topics.offer_tf(node)
        self._write, self._count, self._due = cdr.WrenchWriter("sensor").write, 0, monotonic()

    def stop(self) -> None:
        self.node.destroy_node()

    def tick(self) -> float:
        now = self.node.get_clock().now()
        stamp = now.nanoseconds
        q, v = story.joints(stamp)
        if self._count % _WRENCHES_A_JOINT_STATE == 0:
            state = JointState(name=self.tree.joints, position=q.tolist(), velocity=v.tolist())
            state.header.stamp = now.to_msg()
            self._states.publish(state)
        if self._tf and self._count % _WRENCHES_A_TF == 0:
            transforms = [self._transform(q, link, now.to_msg()) for link in self.tree.parents]
            self._tf.publish(self._tf.msg_type(transforms=transforms))
        push_in_tcp = flat.turn(self._pose(q, "tcp", "base_link"), *story.push_in_base(stamp))
        on_sensor = flat.transform(self._pose(q, "sensor", "tcp"), (*push_in_tcp, 0, 0, 0))
        self._wrenches.publish(self._write(stamp, flat.scale(on_sensor, -1, -1000)))
        self._count, self._due = self._count + 1, max(self._due + _PERIOD, monotonic())
        return self._due - monotonic()

    def _pose(self, q: Array, target: str, source: str) -> flat.FlatPose:
        return self.tree.flat_pose(q, self.tree.frame(target), self.tree.frame(source))

    def _transform(self, q: Array, link: str, stamp: object) -> TransformStamped:
        pose = self._pose(q, self.tree.parents[link], link)
        message = TransformStamped(child_frame_id=link)
        message.header.stamp, message.header.frame_id = stamp, self.tree.parents[link]
        p, r = message.transform.translation, message.transform.rotation
        (p.x, p.y, p.z), (r.x, r.y, r.z, r.w) = pose[9:], flat.quaternion_of(pose)
        return message


if __name__ == "__main__":
    sys.exit(run(DemoArm))
