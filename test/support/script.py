"""A shift on the wrist of `support.wrist`, written down in advance and then played.

A test changes the arrays of a `Script` to put a fault in. The fixture `play` then plays it to
`process` and to running nodes, with each source of poses.
"""

import time
from itertools import count
from math import cos, sin
from typing import NamedTuple
from unittest.mock import patch

import numpy as np
from scipy.spatial.transform import Rotation

from support.wrist import AT_REST, BIAS, GRIPPER, URDF, push, save_tool, weight
from wrench_tools import Pipeline, Wrench, process, read_recording

START = 1_700_000_000 * 10**9
LEVER = np.repeat([1, 0.03], 3)


class Script:
    """Times are seconds. `angle` and `contact` are functions of the time, and `noise` is in N.

    `joints` can get more columns. For tf, `frames` maps (parent, child) to rows of x y z yaw.
    """

    def __init__(
        self,
        seconds,
        angle=lambda t: 0.3,
        contact=lambda t: push(0),
        *,
        noise=0.05,
        rate=200,
        pose_rate=100,
        seed=0,
    ):
        self.rng, self.urdf, self.tool, self.bias = np.random.default_rng(seed), URDF, GRIPPER, BIAS
        self.times = np.arange(0.05, seconds, 1 / rate) + 0.0007
        self.stamps, self.arrivals = self.times.copy(), self.times.copy()
        self.contacts = np.array([contact(t) for t in self.times], float)
        self.loads = np.array([weight(angle(t), GRIPPER) for t in self.times])
        self.noise = self.rng.normal(size=self.loads.shape) * noise * LEVER
        self.readings = self.loads + BIAS + self.contacts + self.noise
        self.pose_arrivals = np.arange(0, seconds + 2 / pose_rate, 1 / pose_rate)
        self.pose_stamps = self.pose_arrivals.copy()
        self.joints, self.frames = {"tilt": np.array([angle(t) for t in self.pose_stamps])}, {}

    def parameters(self, folder, **changes):
        file = save_tool(folder / "gripper.yaml", self.tool, self.bias)
        return {"payload_file": file, "target_frames": ["tool"], **AT_REST, **changes}

    def played(self, stamps, values, words, dropped):
        rows = {nanoseconds(stamp): row for row, stamp in enumerate(self.stamps)}
        found = np.array([rows[stamp] for stamp in stamps], int)
        values = np.reshape(values, (-1, 6))
        errors = np.linalg.norm((values - self.contacts[found])[:, :3], axis=1)
        return Played(self.times[found], values, errors, words, dropped)


class Played(NamedTuple):
    """The output `tool`: the true time of each sample that came out, and its error in N."""

    times: np.ndarray
    values: np.ndarray
    errors: np.ndarray
    words: str  # the notes of `process`, or all that the node said
    dropped: int
    ready: tuple = ()  # live: each change of ~/ready

    def between(self, start, end=np.inf):
        """Return the errors of the samples in this time."""
        return self.errors[(start <= self.times) & (self.times < end)]


def nanoseconds(seconds):
    return START + round(seconds * 1e9)


def record(script, folder, source="model"):
    from support.bags import Recorder

    bag = Recorder()
    bag.text("/robot_description", script.urdf)
    for stamp, arrival, reading in zip(
        script.stamps, script.arrivals, script.readings, strict=True
    ):
        bag.wrenches([stamp], [reading], "tool", late=arrival - stamp)
    if source == "tf2":
        bag.transforms([0], [np.eye(3)], [(0.5, 0, 0)], "arm", "tool", "/tf_static")
    for k, (stamp, arrival) in enumerate(
        zip(script.pose_stamps, script.pose_arrivals, strict=True)
    ):
        joints, late = {name: q[k] for name, q in script.joints.items()}, arrival - stamp
        bag.joint_states([stamp], joints, [list(joints.values())], late)
        if source == "tf2":
            turn = Rotation.from_euler("y", joints["tilt"]).as_matrix()
            bag.transforms([stamp], [turn], [(0, 0, 0)], "base", "arm", late=late)
            for frames, rows in script.frames.items():
                turn = Rotation.from_euler("z", rows[k][3]).as_matrix()
                bag.transforms([stamp], [turn], [rows[k][:3]], *frames, late=late)
    return bag.save(folder)


def through_process(script, folder, source="model", **changes):
    parameters = script.parameters(folder, pose_source=source, **changes)
    done = process(read_recording(record(script, folder, source)), parameters)
    values = done["tool"].wrench.as_vector("force_torque")
    return script.played(done["tool"].stamp.tolist(), values, " ".join(done.notes), done.dropped)


@patch("wrench_tools.pipeline.pipeline.monotonic_ns", count(1, 1000).__next__)
def through_pipeline(script, folder, **changes):
    """A `Pipeline` measures its waits by the wall clock, which a busy machine would stretch."""
    (folder / "arm.urdf").write_text(script.urdf)
    pipeline = Pipeline(script.parameters(folder, **changes), urdf=folder / "arm.urdf")
    poses = ((at, False, k) for k, at in enumerate(script.pose_arrivals))
    wrenches = ((at, True, k) for k, at in enumerate(script.arrivals))
    results = []
    for _, is_wrench, k in sorted([*poses, *wrenches]):
        if is_wrench:
            wrench = Wrench.from_vector(script.readings[k], "force_torque")
            results += pipeline.add_wrench(nanoseconds(script.stamps[k]), "tool", wrench)
        else:
            joints = {name: q[k] for name, q in script.joints.items()}
            results += pipeline.add_joint_state(nanoseconds(script.pose_stamps[k]), joints)
    found = [each for each in results if each.name == "tool"]
    stamps, values = [each.stamp for each in found], [each.values for each in found]
    words, dropped = " ".join(pipeline.take_problems()), sum(pipeline.dropped.values())
    return script.played(stamps, values, words, dropped)


def through_node(script, rig, source, **changes):
    """Play to a running transformer, in real time.

    If a busy machine holds the sender up, another script has been played. So that run is repeated.
    """
    for _ in range(4):
        played, lateness = _play_live(script, rig, source, changes)
        if lateness < 0.08:
            break
    return played


def _play_live(script, rig, source, changes):
    from geometry_msgs.msg import WrenchStamped
    from std_msgs.msg import Bool

    from support.cell import TRANSFORMER
    from support.rig import LATCHED, six, stamp_of

    parameters = script.parameters(rig.folder, pose_source=source, **changes)
    rig.statuses.clear()
    node = rig.start("transformer", state_file="", **parameters)
    heard = rig.collect_fast(WrenchStamped, f"{TRANSFORMER}/tool/wrench")
    ready = rig.collect(Bool, f"{TRANSFORMER}/ready", LATCHED)
    lateness = _send(rig, _messages(script, rig, source))
    seen = len(rig.statuses[TRANSFORMER])

    def has_ended():
        counts, said = rig.counts(TRANSFORMER), rig.statuses[TRANSFORMER][seen:]
        is_waiting = any(count for key, count in counts.items() if key.endswith(": waiting"))
        has_all = counts["input: received"] == len(script.times)
        return said and not is_waiting and (has_all or "no input" in said[-1].message)

    rig.until(has_ended)
    counts = rig.counts(TRANSFORMER)
    if counts["input: received"] < len(script.times):
        lateness = np.inf  # DDS has lost samples
    rig.until(lambda: len(heard) >= counts["tool: published"])
    dropped = sum(count for key, count in counts.items() if key.endswith(": dropped"))
    words = node.log + " ".join(each.message for each in rig.statuses[TRANSFORMER])
    played = script.played(map(stamp_of, heard), [six(each) for each in heard], words, dropped)
    played = played._replace(ready=tuple(each.data for each in ready))
    assert node.stop() == 0
    return played, lateness


def _messages(script, rig, source):
    """Send what is latched, and return the rest: its time, its topic, and the message."""
    from support.cell import send_tf, yawed
    from support.rig import joint_message, wrench_message

    rig.latch("robot_description", script.urdf)
    wrenches = zip(script.arrivals, script.stamps, script.readings, strict=True)
    messages = [(at, "wrench", wrench_message(nanoseconds(t), "tool", w)) for at, t, w in wrenches]
    if source == "tf2":
        send_tf(rig, yawed(0, "arm", "tool", (0.5, 0, 0), 0), static=True)
    for k, arrival in enumerate(script.pose_arrivals):
        stamp, joints = nanoseconds(script.pose_stamps[k]), script.joints
        if source == "model":
            message = joint_message(stamp, {name: q[k] for name, q in joints.items()})
            messages.append((arrival, "joint_states", message))
            continue
        from tf2_msgs.msg import TFMessage

        turn, half = yawed(stamp, "base", "arm", (0, 0, 0), 0), joints["tilt"][k] / 2
        turn.transform.rotation.y, turn.transform.rotation.w = sin(half), cos(half)
        others = [yawed(stamp, *f, rows[k][:3], rows[k][3]) for f, rows in script.frames.items()]
        messages.append((arrival, "/tf", TFMessage(transforms=[turn, *others])))
    return sorted(messages, key=lambda each: each[0])


def _send(rig, messages):
    from support.cell import TRANSFORMER

    kinds = {topic: type(message) for _, topic, message in messages}
    publishers = [rig.publisher(kind, topic) for topic, kind in kinds.items()]
    rig.until(lambda: all(each.get_subscription_count() for each in publishers))
    rig.until(lambda: len(rig.statuses[TRANSFORMER]) > 1)
    begin, coming, delays = time.monotonic(), messages[::-1], []

    def send_what_is_due():
        while coming and coming[-1][0] <= time.monotonic() - begin:
            due, topic, message = coming.pop()
            rig.send(topic, message)
            delays.append(time.monotonic() - begin - due)

    rig.until(lambda: not coming, send_what_is_due, period=0.002)
    return max(delays)
