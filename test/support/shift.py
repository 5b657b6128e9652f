"""The wrist of `support.wrist`, in front of running nodes."""

from math import cos, sin

import numpy as np
from geometry_msgs.msg import InertiaStamped, WrenchStamped
from rcl_interfaces.srv import SetParametersAtomically
from rclpy.parameter import Parameter
from sensor_msgs.msg import JointState
from std_msgs.msg import Bool, String
from std_srvs.srv import Trigger

from support.bags import START
from support.cell import STATICS, TRANSFORMER, send_tf, yawed
from support.rig import (
    LATCHED,
    MS,
    SECOND,
    joint_message,
    set_header,
    stamp_of,
    wrench_message,
)
from support.wrist import (
    AT_REST,
    BIAS,
    GRIPPER,
    URDF,
    push,
    save_tool,
    weight,
)


def part_message(stamp, mass=0.5, frame="tcp"):
    message = set_header(InertiaStamped(), stamp, frame)
    message.inertia.m, com = float(mass), message.inertia.com
    com.x, com.y, com.z = -0.02, 0.01, 0.03
    return message


class Shift:
    """Poses come at 100 Hz. `sent` keeps the truth; `lie` spoils it.

    Time waits for the outputs in `paced_by`, so that a node which is held up loses no sample.
    """

    def __init__(self, rig, source, wrenches_a_pose=10):
        self.rig, self.source, self.time, self.sent = rig, source, START, {}
        self.bodies, self.zero, self.contact = [GRIPPER], BIAS, push(0)
        self.angle, self.speed, self.has_poses, self.paced_by = 0.3, 0.0, True, ()
        self._wrenches_a_pose, self.lie, self.stray_angle = wrenches_a_pose, None, None
        self.file = save_tool(rig.folder / "gripper.yaml", GRIPPER)
        rig.latch("robot_description", URDF)
        if source == "tf2":
            tool, tcp = (
                yawed(0, "arm", "tool", (0.5, 0, 0), 0),
                yawed(0, "tool", "tcp", (0, 0, 0.2), np.pi),
            )
            send_tf(rig, tool, tcp, static=True)
        self.wrenches = rig.collect_fast(WrenchStamped, f"{TRANSFORMER}/tool/wrench")
        self.external = rig.collect_fast(JointState, f"{STATICS}/external")
        self.tools = rig.collect(String, f"{TRANSFORMER}/tool", LATCHED)

    def start(self, entry, *arguments, **parameters):
        self.parameters = {"payload_file": self.file, "tf_timeout": 5, **AT_REST, **parameters}
        if entry == "transformer":
            self.parameters["target_frames"] = ["tool"]
        return self.rig.start(entry, *arguments, pose_source=self.source, **self.parameters)

    def step(self):
        if any(self.time - stamp_of(each[-1]) > 200 * MS for each in self.paced_by):
            return
        period = 10 * MS // self._wrenches_a_pose
        for _ in range(self._wrenches_a_pose):
            self.time, self.angle = self.time + period, self.angle + self.speed * period / 1e9
            reading = weight(self.angle, *self.bodies) + self.zero + self.contact
            self.sent[self.time] = self.angle, reading, self.contact, self.bodies
            stamp, reading = self.lie(self.time, reading) if self.lie else (self.time, reading)
            self.rig.send("wrench", wrench_message(stamp, "tool", reading))
        if self.has_poses:
            self.pose(self.time, self.angle)
        if self.stray_angle is not None and self.time % (100 * MS) == 0:
            self.pose(self.time + MS, self.stray_angle)

    def pose(self, stamp, angle):
        self.rig.send("joint_states", joint_message(stamp, {"tilt": angle}))
        if self.source == "tf2":
            turn = yawed(stamp, "base", "arm", (0, 0, 0), 0)
            turn.transform.rotation.y, turn.transform.rotation.w = sin(angle / 2), cos(angle / 2)
            send_tf(self.rig, turn)

    def until(self, condition):
        return self.rig.until(condition, self.step, period=0.01)

    def flow(self, *heard, seconds=0.05):
        """Go on until these outputs have answered a later sample, and return the present stamp."""
        start = self.time
        self.until(
            lambda: all(each and stamp_of(each[-1]) > start + seconds * SECOND for each in heard)
        )
        return self.time

    def catch_up(self, *heard):
        """Wait until these outputs flow. From then on, time waits for them."""
        self.flow(*heard)
        self.paced_by = heard

    def until_statics_follows(self):
        """Send nothing meanwhile. With samples, statics gives DDS only 1.5 s to find `~/tool`."""
        heard = self.rig.statuses[STATICS]
        self.rig.until(
            lambda: heard and any(v.key == "tool: follows" and v.value for v in heard[-1].values)
        )

    def call(self, service, kind=Trigger, request=None, node=TRANSFORMER):
        client = self.rig.node.create_client(kind, f"{node}/{service}")
        self.until(client.service_is_ready)
        future = client.call_async(request or kind.Request())
        self.until(future.done)
        return future.result()

    def tare(self, *heard, node=TRANSFORMER):
        """A call can overtake samples, so first let these outputs answer the present reading."""
        self.flow(*heard)
        return self.call("tare", node=node)

    def set(self, node=TRANSFORMER, **changes):
        parameters = [Parameter(k, value=v).to_parameter_msg() for k, v in changes.items()]
        request = SetParametersAtomically.Request(parameters=parameters)
        return self.call("set_parameters_atomically", SetParametersAtomically, request, node).result

    def flag(self, name):
        return self.rig.collect(Bool, f"{TRANSFORMER}/{name}", LATCHED)
