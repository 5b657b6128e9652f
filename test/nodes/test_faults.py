"""A bad day. Each fault is named in the diagnostics, and `recovers` judges all the rest."""

import signal
import sys
from collections import deque
from itertools import count

import pytest

from support import close, require, urdfs

require("rclpy")
from geometry_msgs.msg import WrenchStamped
from rclpy.serialization import serialize_message
from sensor_msgs.msg import JointState

from support.cell import STATICS, TRANSFORMER, in_base, send_tf, yawed
from support.rig import MS, SECOND, joint_message, set_header, six, stamp_of, wrench_message
from support.stream import Stream

SENSOR = """
import rclpy, sys
from geometry_msgs.msg import WrenchStamped
from sensor_msgs.msg import JointState
rclpy.init()
node = rclpy.create_node("sensor")
out = node.create_publisher(WrenchStamped, "wrench", 10)
def answer(state):
    message = WrenchStamped(header=state.header)
    message.header.frame_id, message.wrench.force.x, message.wrench.force.y = "flange", 10.0, 4.0
    if out.get_subscription_count() >= int(sys.argv[1]):  # DDS's discovery is not the nodes' time
        out.publish(message)
node.create_subscription(JointState, "joint_states", answer, 10)
try:
    rclpy.spin(node)
except BaseException:
    sys.exit(0)
"""
LISTENER = """
import rclpy
from geometry_msgs.msg import WrenchStamped
from sensor_msgs.msg import JointState
rclpy.init()
node = rclpy.create_node("listener")
say = lambda message: print(type(message).__name__, flush=True)
node.create_subscription(WrenchStamped, "wrench_transformer/base/wrench", say, 10)
node.create_subscription(JointState, "wrench_statics/external", say, 10)
rclpy.spin(node)
"""


@pytest.fixture(params=["model", "tf2"])
def stream(request, rig):
    if request.param == "tf2":
        require("tf2")
    return Stream(rig, request.param)


def test_the_sensor_stops_and_returns(stream):
    stream.start().has_sensor = False
    stream.complaints("no input")
    stream.has_sensor = True
    stream.recovers()


def test_the_poses_stop_and_return(stream):
    stream.start().has_poses = False
    stream.complaints("stale pose")
    stream.has_poses = True
    stream.recovers()


def test_the_driver_is_killed_and_restarted(stream, rig):
    stream.has_sensor, driver = False, rig.run([sys.executable, "-c", SENSOR, "1"])
    stream.start()
    driver.stop(signal.SIGKILL)
    stream.complaints("no input")
    heard = rig.collect(WrenchStamped, "wrench")
    rig.run([sys.executable, "-c", SENSOR, "2"])
    rig.until(lambda: heard, stream.step)
    assert stream.flow() < 1
    rig.processes[-1].stop()
    stream.has_sensor = True
    stream.recovers()


def test_the_nodes_start_first_and_the_description_comes_last(stream):
    stream.launch()
    stream.complaints("no input", lambda: None)
    stream.complaints("no robot model", nodes=[STATICS])
    stream.describe()
    stream.recovers()


def test_the_nodes_start_last_and_one_is_killed_and_restarted(stream, rig):
    stream.describe()
    rig.until(lambda: stream.time > 101 * SECOND, stream.step)
    stream.start().nodes[STATICS].stop(signal.SIGKILL)
    stream.nodes[STATICS] = rig.start("statics", pose_source=stream.source)
    killed = stream.time
    rig.until(lambda: stamp_of(stream.torques[-1]) > killed, stream.step)
    stream.recovers()


def test_the_description_is_broken_and_then_another(stream, rig):
    stream.start()
    said = rig.statuses[TRANSFORMER]  # its "no input" of the start stays on show for a moment
    rig.until(lambda: said and "no input" not in said[-1].message, stream.step)
    rig.latch("robot_description", "<robot")
    stream.complaints("robot_description is refused", nodes=[STATICS])
    stream.has_sensor = False
    stream.complaints("no input")
    stream.describe(0.7)
    stream.reach[stream.time] = 0.7
    rig.until(lambda: "refused" not in rig.statuses[STATICS][-1].message, stream.step)
    stream.has_sensor = True
    stream.recovers()


def test_time_pauses(stream):
    stream.has_clock = True
    stream.start().complaints("clock stands still", lambda: None)
    stream.recovers()


@pytest.mark.parametrize("has_clock", [True, False], ids=["simulated", "wall clock"])
@pytest.mark.parametrize("seconds", [-0.3, -90, 3600])
def test_time_jumps_and_the_arm_is_elsewhere(stream, rig, has_clock, seconds):
    stream.has_clock = has_clock
    start = stream.start().time
    rig.until(lambda: stream.time > start + SECOND // 2, stream.step)
    stream.time, stream.take = stream.time + round(seconds * SECOND), 1
    if seconds < 0:
        stream.complaints("clock went back")
    else:
        stream.complaints("clock jumped" if has_clock else "gap in the poses")
    stream.recovers()


@pytest.mark.parametrize("send", [Stream.push, Stream.pose], ids=["wrench", "pose"])
@pytest.mark.parametrize(
    ("shift", "words"),
    [(0, "repeated stamp"), (-12 * MS, "out of order"), (10**15, "stamp was wrong")],
)
def test_odd_stamps(stream, send, shift, words):
    steps = count()

    def fault():
        stream.step()
        stamp = stream.time - 2 * MS * (send is Stream.push)
        if next(steps) % 20 == 0:
            send(stream, stamp + shift, *[stamp] * (send is Stream.pose and shift > 0))

    stream.start().complaints(words, fault)
    stream.recovers()


def test_the_frame_changes_in_mid_stream(stream, rig):
    stream.start().frame = "flang"
    stream.complaints("Did you mean 'flange'")
    stream.frame = "flange"
    stream.recovers()


def test_frame_and_joint_names_never_repeat(stream, rig):
    names = (f"{'x' * 200}{k}" for k in count())

    def fault():
        stream.frame = next(names)
        stream.step()
        rig.send("joint_states", joint_message(stream.time, {next(names): 0 for _ in range(50)}))
        if stream.source == "tf2":
            send_tf(
                rig, *(yawed(stream.time, "base", next(names), (0, 0, 0), 0) for _ in range(50))
            )

    start = stream.start().time
    stream.complaints("unknown frame", fault)
    rig.until(lambda: stream.time > start + 3 * SECOND, fault)
    if stream.source == "tf2":
        stream.complaints("too many frames", fault)
    stream.frame = "flange"
    stream.recovers()


@pytest.mark.parametrize("positions", [[], [9.0, 9.0]])
def test_joint_states_whose_arrays_differ_in_length(rig, positions):
    stream = Stream(rig, "model").start()

    def fault():
        stream.step()
        state = JointState(name=["turn"], position=positions, velocity=[1.0] * 3)
        rig.send("joint_states", set_header(state, stream.time + MS))

    stream.complaints(f"1 names but {len(positions)} positions", fault)
    stream.recovers()


def test_a_stalled_subscriber_holds_nobody_up(stream, rig):
    listener = rig.run([sys.executable, "-c", LISTENER])
    stream.start()
    rig.until(lambda: "Wrench" in listener.log and "Joint" in listener.log, stream.step)
    listener.popen.send_signal(signal.SIGSTOP)
    try:
        heard = len(stream.wrenches), len(stream.torques)
        rig.until(  # past the depth of every queue on the way
            lambda: min(len(stream.wrenches) - heard[0], len(stream.torques) - heard[1]) > 1200,
            stream.step,
        )
        stream.recovers()
    finally:
        listener.stop(signal.SIGKILL)


def test_input_comes_ten_times_faster_than_a_node_can_take_it(stream, rig):
    """The nodes get the processor only in turns, so that this holds on any machine."""
    stream.start()
    publisher, sent = rig.publisher(WrenchStamped, "wrench"), count()

    def flood():
        if stream.time % (100 * MS):
            return stream.step()
        for node in stream.nodes.values():
            node.popen.send_signal(signal.SIGSTOP)
        stream.step()
        data = serialize_message(stream.message(stream.time))
        for _ in range(10_000):
            publisher.publish(data)
            next(sent)
        for node in stream.nodes.values():
            node.popen.send_signal(signal.SIGCONT)

    stream.complaints("overloaded", flood)
    stream.recovers()
    steps = (stream.time - 100 * SECOND) // (5 * MS)
    assert next(sent) > 10 * (rig.counts(TRANSFORMER)["input: received"] - steps)


@pytest.mark.parametrize("source", ["model", "tf2"])
def test_two_arms_in_two_namespaces_and_one_fails(rig, source):
    require(*["tf2"] * (source == "tf2"))
    angles, outputs, stamps = {"left": 0.3, "right": -1.1}, {}, count(100 * SECOND, 5 * MS)
    for arm in angles:
        rig.latch(f"/{arm}/robot_description", urdfs.turntable())
        frames = {
            "frame_prefix": f"{arm}_",
            "outputs": {"base": {"axes": f"{arm}_base", "about": f"{arm}_base"}},
        }
        rig.start("transformer", "-r", f"__ns:=/{arm}", pose_source=source, **frames)
        outputs[arm] = rig.collect(WrenchStamped, f"/{arm}{TRANSFORMER}/base/wrench")
    if source == "tf2":
        flanges = (yawed(0, f"{arm}_arm", f"{arm}_flange", (0.5, 0, 0.3), 0) for arm in angles)
        send_tf(rig, *flanges, static=True)

    def step(posed=tuple(angles)):
        stamp = next(stamps)
        for arm, turn in angles.items():
            rig.send(f"/{arm}/wrench", wrench_message(stamp, f"{arm}_flange", (10, 0, 0)))
            if arm in posed and source == "model":
                rig.send(f"/{arm}/joint_states", joint_message(stamp, {"turn": turn}))
            elif arm in posed:
                send_tf(rig, yawed(stamp, f"{arm}_base", f"{arm}_arm", (0, 0, 0), turn))

    rig.until(lambda: all(outputs.values()), step)
    rig.complaint(f"/left{TRANSFORMER}", "stale pose", lambda: step(["right"]))
    rig.complaint(f"/right{TRANSFORMER}", "OK", lambda: step(["right"]))
    for arm, messages in outputs.items():
        close([six(each) for each in messages], [in_base(angles[arm])] * len(messages))


def test_time_steps_back_while_old_wrenches_are_on_their_way(stream):
    on_their_way = deque(maxlen=12)

    def push_late(stamp):
        if len(on_their_way) == 12:
            stream.rig.send("wrench", on_their_way[0])
        on_their_way.append(stream.message(stamp))

    stream.push = push_late
    begin = stream.start().time
    stream.rig.until(lambda: stream.time > begin + SECOND // 2, stream.step)
    stream.time, stream.take = stream.time - 80 * MS, 1
    stream.complaints("clock went back")
    stream.recovers()


def test_poses_ride_along_with_a_fast_stream(stream):
    def step():
        stream.time += MS
        stream.push(stream.time)
        if stream.time % (4 * MS) == 0:
            stream.pose(stream.time)

    begin = stream.start(tf_timeout=5).time  # a busy machine may hold the poses up
    stream.rig.until(lambda: stream.time > begin + SECOND, step, period=0.001)
    stream.recovers()
    for heard in (stream.wrenches, stream.torques):
        assert set(map(stamp_of, heard)) >= set(range(begin + 100 * MS, begin + 900 * MS, MS))
