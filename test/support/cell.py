"""The turntable of `urdfs`, published as joint states or as tf, on a clock that the test winds."""

from math import cos, pi, sin

from geometry_msgs.msg import TransformStamped, WrenchStamped

from support import urdfs
from support.rig import LATCHED, MS, SECOND, joint_message, set_header, stamp_of, wrench_message

TRANSFORMER, STATICS = "/wrench_transformer", "/wrench_statics"


def yawed(stamp, parent, child, xyz, yaw):
    message = set_header(TransformStamped(child_frame_id=child), stamp, parent)
    p, q = message.transform.translation, message.transform.rotation
    p.x, p.y, p.z, q.z, q.w = *map(float, xyz), sin(yaw / 2), cos(yaw / 2)
    return message


def send_tf(rig, *transforms, static=False):
    from tf2_msgs.msg import TFMessage

    topic, qos = ("/tf_static", LATCHED) if static else ("/tf", 1000)
    rig.publisher(TFMessage, topic, qos).publish(TFMessage(transforms=transforms))


def in_base(angle):
    """The closed form of a force (10, 0, 0) at the flange, in the base."""
    fx, fy = 10 * cos(angle), 10 * sin(angle)
    return fx, fy, 0, -0.3 * fy, 0.3 * fx, 0


class Cell:
    def __init__(self, rig, source):
        self.rig, self.source, self.time = rig, source, 100 * SECOND
        self.describe()

    def describe(self, reach=0.5):
        if self.source == "model":
            urdf = urdfs.turntable().replace('xyz="0.5 0.0 0.3"', f'xyz="{reach} 0.0 0.3"')
            self.rig.latch("robot_description", urdf)
        else:
            flange = yawed(0, "arm", "flange", (reach, 0, 0.3), 0)
            send_tf(self.rig, flange, yawed(0, "flange", "tcp", (0, 0, 0.2), pi / 2), static=True)

    def start(self, *arguments, **parameters):
        return self.rig.start("transformer", *arguments, pose_source=self.source, **parameters)

    def output(self, name):
        return self.rig.collect(WrenchStamped, f"{TRANSFORMER}/{name}/wrench")

    def pose(self, angle, stamp=None):
        stamp = self.time if stamp is None else stamp
        if self.source == "model":
            self.rig.send("joint_states", joint_message(stamp, {"turn": angle}))
        else:
            send_tf(self.rig, yawed(stamp, "base", "arm", (0, 0, 0), angle))

    def push(self, numbers=(10, 0, 0), frame="flange", stamp=None):
        stamp = self.time if stamp is None else stamp
        self.rig.send("wrench", wrench_message(stamp, frame, numbers))

    def step(self, numbers=(10, 0, 0), frame="flange", angle=0.0):
        self.time += 5 * MS
        self.pose(angle)
        self.push(numbers, frame)

    def answer(self, messages, *arguments, **keywords):
        """Repeat one input until an output of it arrives, and return that."""
        start = self.time
        self.rig.until(
            lambda: messages and start < stamp_of(messages[-1]) <= self.time,
            lambda: self.step(*arguments, **keywords),
        )
        return messages[-1]
