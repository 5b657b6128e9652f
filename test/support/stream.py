"""Both nodes on a turning table whose streams the test can spoil, and a judge of every output."""

from math import cos, sin

import psutil
from geometry_msgs.msg import WrenchStamped
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import JointState

from support import close, urdfs
from support.cell import STATICS, TRANSFORMER, send_tf, yawed
from support.rig import MS, SECOND, joint_message, six, stamp_of, wrench_message

OUTPUTS = {TRANSFORMER: "base", STATICS: "external"}


def angle(stamp, take):
    """Each take, such as the one after a jump in time, has a motion and a force of its own."""
    return take + (stamp - 100 * SECOND) / (4 * SECOND)


class Stream:
    def __init__(self, rig, source):
        self.rig, self.source, self.time, self.take = rig, source, 100 * SECOND, 0
        self.has_sensor, self.has_poses, self.has_clock, self.frame = True, True, False, "flange"
        self.reach = {0: 0.5}  # from which stamp on
        self.nodes, self._memory = {}, {}
        self.wrenches = rig.collect(WrenchStamped, f"{TRANSFORMER}/base/wrench")
        self.torques = rig.collect(JointState, f"{STATICS}/external")

    def launch(self, **parameters):
        parameters |= {"pose_source": self.source, "use_sim_time": self.has_clock}
        self.nodes = {
            TRANSFORMER: self.rig.start("transformer", target_frames=["base"], **parameters),
            STATICS: self.rig.start("statics", **parameters),
        }

    def start(self, **parameters):
        self.describe()
        self.launch(**parameters)
        self.flow()
        self._memory = self.memory()
        return self

    def memory(self):
        return {
            name: psutil.Process(node.popen.pid).memory_info().rss
            for name, node in self.nodes.items()
        }

    def describe(self, reach=0.5):
        urdf = urdfs.turntable().replace('xyz="0.5 0.0 0.3"', f'xyz="{reach} 0.0 0.3"')
        self.rig.latch("robot_description", urdf)
        if self.source == "tf2":
            send_tf(self.rig, yawed(0, "arm", "flange", (reach, 0, 0.3), 0), static=True)

    def pose(self, stamp, true_stamp=None):
        turn = angle(true_stamp or stamp, self.take)
        self.rig.send("joint_states", joint_message(stamp, {"turn": turn}, [0.25]))
        if self.source == "tf2":
            send_tf(self.rig, yawed(stamp, "base", "arm", (0, 0, 0), turn))

    def message(self, stamp):
        return wrench_message(stamp, self.frame, (10, 4 + self.take, self.take))

    def push(self, stamp):
        self.rig.send("wrench", self.message(stamp))

    def step(self):
        self.time += 5 * MS
        if self.has_clock:
            clock = Clock()
            clock.clock.sec, clock.clock.nanosec = divmod(self.time, SECOND)
            self.rig.send("/clock", clock)
        if self.has_sensor:
            self.push(self.time - 2 * MS)  # between two poses, and ahead of the second
        if self.has_poses:
            self.pose(self.time)

    def flow(self):
        """Run until both nodes answer a new sample; return the stream's seconds that this took."""
        start, heard = self.time, (self.wrenches, self.torques)
        seen = [len(each) for each in heard]

        def firsts():
            new = [
                [stamp_of(each) for each in messages[count:] if start < stamp_of(each) < self.time]
                for messages, count in zip(heard, seen, strict=True)
            ]
            return all(new) and max(each[0] for each in new)

        return (self.rig.until(firsts, self.step) - start) / SECOND

    def complaints(self, words, fault=None, nodes=tuple(OUTPUTS)):
        """Repeat a fault, by default the stream as it is, until these nodes name its cause."""
        seen = {node: len(self.rig.statuses[node]) for node in nodes}

        def named():
            since = (self.rig.statuses[node][count:] for node, count in seen.items())
            return all(any(words in status.message for status in each) for each in since)

        self.rig.until(named, fault or self.step)

    def recovers(self):
        """All that must hold after any fault."""
        assert self.flow() < 1
        for node, output in OUTPUTS.items():
            seen = len(self.rig.statuses[node])
            self.rig.until(
                lambda n=node, k=seen, name=output: self._all_counted(n, k, name), self._wait
            )
        assert all(self.memory()[node] - size < 30e6 for node, size in self._memory.items())
        self.judge()

    def judge(self):
        for message in self.wrenches:
            take, reach = round(message.wrench.force.z), self._reach(message)
            c, s = cos(turn := angle(stamp_of(message), take)), sin(turn)
            (fx, fy), x, y = (
                (10 * c - (4 + take) * s, 10 * s + (4 + take) * c),
                reach * c,
                reach * s,
            )
            torque = y * take - 0.3 * fy, 0.3 * fx - x * take, x * fy - y * fx
            close(six(message), (fx, fy, take, *torque), 1e-6)
        for message in self.torques:
            take = round(message.effort[0] / self._reach(message) - 4)
            close(message.effort, [self._reach(message) * (4 + take)])
            close(message.position, [angle(stamp_of(message), take)], 1e-6)

    def _reach(self, message):
        return self.reach[max(start for start in self.reach if start <= stamp_of(message))]

    def _wait(self):
        self.has_sensor = False
        self.step()

    def _all_counted(self, node, seen, output):
        counts = self.rig.counts(node)
        causes = sum(
            n
            for key, n in counts.items()
            if key.startswith(("input: dropped,", f"{output}: dropped,"))
        )
        is_fresh = len(self.rig.statuses[node]) > seen
        return is_fresh and counts["input: received"] == counts[f"{output}: published"] + causes
