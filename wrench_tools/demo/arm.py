"""The made-up arm: a driver, a sensor and, where tf2 is installed, a state publisher in one.

Its sensor feels the contact, and the part's weight and inertia. Its driver takes the tool away.
"""

import sys
from collections.abc import Sequence
from time import monotonic

import numpy as np
from geometry_msgs.msg import TransformStamped, WrenchStamped
from rclpy.node import Node
from rclpy.time import Time
from sensor_msgs.msg import JointState
from std_msgs.msg import String
from visualization_msgs.msg import Marker, MarkerArray

from wrench_tools import cdr, demo
from wrench_tools.demo import story
from wrench_tools.demo.program import ABOVE_TRAY, AT_PART, BELOW_TRAY, Program, Waiting
from wrench_tools.errors import WrenchToolsError
from wrench_tools.nodes import topics
from wrench_tools.nodes.loop import Loop
from wrench_tools.nodes.main import run
from wrench_tools.nodes.markers import marker, picture
from wrench_tools.robot import urdf
from wrench_tools.robot.tree import Tree
from wrench_tools.spatial import flat
from wrench_tools.spatial.arrays import Array

_PERIOD = 0.002
_WRENCHES_A_JOINT_STATE, _WRENCHES_A_TF = 2, 20
_WRENCHES_A_TRUTH = 19  # odd, so that the checker meets samples between two joint states too
_LOWERING, _RAMP = 0.1, 0.2  # rad/s, and the seconds to reach that speed or to stop
_SHORTEST_MOVE, _SECONDS_A_RADIAN = 0.7, 0.5
_PART, _GREEN = (0.09, 0.09, 0.04), (0.3, 0.9, 0.4, 0.8)
_TRAY, _SAND = (0.2, 0.2, 0.02), (1.0, 0.85, 0.6, 1.0)


class DemoArm(Program):
    def __init__(self) -> None:
        if not demo.is_isolated():
            raise WrenchToolsError("made-up joint states must not reach a real robot: run the demo")
        self.node = node = Node("demo_arm")
        super().__init__(node)
        self.loop, self.tree = Loop(node), Tree(urdf.read_file(demo.URDF))
        self._wrenches = topics.offer(node, WrenchStamped, "wrench")
        self._states = topics.offer(node, JointState, "joint_states")
        self._truths = topics.offer(node, String, story.TRUTH_TOPIC)
        self._scene = node.create_publisher(MarkerArray, "~/scene", 10)
        description = node.create_publisher(String, "robot_description", topics.latched())
        description.publish(String(data=demo.URDF.read_text()))
        self._tf = topics.offer_tf(node)
        self._write, self._count, self._due = cdr.WrenchWriter("sensor").write, 0, monotonic()
        self._program, self._first_stamp = self.run(), node.get_clock().now().nanoseconds
        self._q: Array = np.array(ABOVE_TRAY)
        self._push: Array = np.zeros(6)
        self._is_lowering, self._ramp = False, 0.0
        self._centres: list[Array] = []  # of the part, at the last three ticks
        self._part_at_rest = self._centre(np.array(AT_PART))

    def stop(self) -> None:
        self.transformer.close()
        self.node.destroy_node()

    def tick(self) -> float:
        """Like a real controller, the arm has a steady cycle. After a late tick it catches up."""
        stamp = self._first_stamp + self._count * round(_PERIOD * 1e9)
        now = Time(nanoseconds=stamp)
        before = self.step, self._is_lowering
        v = self._advance((stamp - self._first_stamp) / 1e9)
        if self._count % _WRENCHES_A_JOINT_STATE == 0:
            state = JointState(
                name=self.tree.joints, position=self._q.tolist(), velocity=v.tolist()
            )
            state.header.stamp = now.to_msg()
            self._states.publish(state)
        if self._tf and self._count % _WRENCHES_A_TF == 0:
            transforms = [self._transform(link, now.to_msg()) for link in self.tree.parents]
            self._tf.publish(self._tf.msg_type(transforms=transforms))
            self._scene.publish(self._tray_and_part())
        contact, on_sensor = self._loads()
        self._wrenches.publish(self._write(stamp, flat.scale(on_sensor, -1, -1000)))
        if self._count % _WRENCHES_A_TRUTH == 0 or before != (self.step, self._is_lowering):
            known = story.Truth(stamp, self.step, self._q.tolist(), contact, self.is_part_known)
            self._truths.publish(String(data=known.to_json()))
        self._count, self._due = self._count + 1, self._due + _PERIOD
        return max(self._due - monotonic(), _PERIOD / 4)

    def be_pushed(self) -> Waiting:
        start, home, time = self.time, self._q, 0.0
        while time < story.PUSH_SECONDS:
            yield
            time = self.time - start
            self._q, self._push = home + story.wandering(time), story.push_in_base(time)

    def move(self, pose: Sequence[float]) -> Waiting:
        start, origin, way, share = self.time, self._q, np.array(pose) - self._q, 0.0
        seconds = _SHORTEST_MOVE + _SECONDS_A_RADIAN * abs(way).max()
        while share < 1:
            yield
            share = min((self.time - start) / seconds, 1)
            self._q = origin + way * (share - np.sin(2 * np.pi * share) / (2 * np.pi))

    def start_lowering(self) -> None:
        self._is_lowering = True

    def halt(self) -> None:
        self._is_lowering = False

    def _advance(self, time: float) -> Array:
        """Run the program up to this time, and return the joints' velocities."""
        before, self.time = self._q, time
        next(self._program)
        self._ramp = min(max(self._ramp + (1 if self._is_lowering else -1) * _PERIOD / _RAMP, 0), 1)
        most = _LOWERING * _PERIOD * np.sin(np.pi / 2 * self._ramp) ** 2
        self._q = self._q + np.clip(np.array(BELOW_TRAY) - self._q, -most, most)
        return (self._q - before) / _PERIOD

    def _loads(self) -> tuple[list[float], flat.Six]:
        """Return the contact in the base's axes about the tcp, and all that loads the sensor."""
        tcp = np.array(self._pose("base_link", "tcp"))
        contact = load = self._push
        centre = self._centre(self._q)
        first, second, _ = self._centres = [*(self._centres[1:] or [centre, centre]), centre]
        if self.is_gripping:
            lever, up = (centre - tcp[9:]).tolist(), np.array([0.0, 0.0, 1.0])
            of_tray = up * story.tray_force(centre[2] - self._part_at_rest[2])
            acceleration = (centre - 2 * second + first) / _PERIOD**2
            own = -story.PART_WEIGHT * up - story.PART_MASS * acceleration
            contact = contact + np.array([*of_tray, *flat.cross(lever, of_tray.tolist())])
            load = contact + np.array([*own, *flat.cross(lever, own.tolist())])
        in_tcp = (load.reshape(2, 3) @ tcp[:9].reshape(3, 3)).ravel().tolist()
        return contact.tolist(), flat.transform(self._pose("sensor", "tcp"), in_tcp)

    def _centre(self, q: Array) -> Array:
        """Return where the part's centre is while the tool holds it."""
        sensor = np.array(self._pose("base_link", "sensor", q))
        return sensor[9:] + sensor[:9].reshape(3, 3) @ story.PART_COM

    def _tray_and_part(self) -> MarkerArray:
        x, y, z = self._part_at_rest
        frame, at = ("sensor", story.PART_COM) if self.is_gripping else ("base_link", (x, y, z))
        lowest = min(z, self._centres[-1][2]) if self.is_gripping else z  # the tray gives way
        below = x, y, lowest - (_PART[2] + _TRAY[2]) / 2
        part = marker("part", Marker.CYLINDER, frame, at, _PART, _GREEN)
        return picture([part, marker("tray", Marker.CUBE, "base_link", below, _TRAY, _SAND)])

    def _pose(self, target: str, source: str, q: Array | None = None) -> flat.FlatPose:
        frames = self.tree.frame(target), self.tree.frame(source)
        return self.tree.flat_pose(self._q if q is None else q, *frames)

    def _transform(self, link: str, stamp: object) -> TransformStamped:
        pose = self._pose(self.tree.parents[link], link)
        message = TransformStamped(child_frame_id=link)
        message.header.stamp, message.header.frame_id = stamp, self.tree.parents[link]
        p, r = message.transform.translation, message.transform.rotation
        (p.x, p.y, p.z), (r.x, r.y, r.z, r.w) = pose[9:], flat.quaternion_of(pose)
        return message


if __name__ == "__main__":
    sys.exit(run(DemoArm))
