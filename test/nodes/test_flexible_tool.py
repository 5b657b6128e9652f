import signal
from dataclasses import replace

import numpy as np
import pytest

from support import close, require, urdfs
from support.rods import MASS, STEEL, STEEL_FILE, move
from wrench_tools import Pose

require("rclpy")
from geometry_msgs.msg import WrenchStamped
from sensor_msgs.msg import JointState
from visualization_msgs.msg import MarkerArray

from support.rig import MS, SECOND, joint_message, six, stamp_of

NODE, OUTPUT = "/flexible_tool", "/flexible_tool/mount/wrench"
DAMPED = replace(STEEL, damping=0.002)
AT_REST = STEEL.sag().base_wrench.as_vector("force_torque")


def start(rig, **parameters):
    (rod := rig.folder / "rod.yaml").write_text(f"{STEEL_FILE}damping: 0.002")
    return rig.start("flexible_tool", rod_file=str(rod), **parameters)


class Turntable:
    """Sends poses on the cell's own clock, and hears the wrenches."""

    def __init__(self, cell, period=5 * MS, **parameters):
        self.cell, self.period, self.angle = cell, period, lambda _: 0.0
        self.wrenches = cell.rig.collect(WrenchStamped, OUTPUT)
        parameters |= {"pose_source": cell.source, "mount_frame": "flange", "gravity_frame": "base"}
        self.process = start(cell.rig, **parameters)
        self.until(lambda: len(self.wrenches) > 20)

    def step(self):
        self.cell.time += self.period
        self.cell.pose(self.angle(self.cell.time))

    def until(self, condition):
        return self.cell.rig.until(condition, self.step, period=self.period / SECOND)

    def run_to(self, stamp):
        self.until(lambda: stamp <= stamp_of(self.wrenches[-1]) <= self.cell.time)

    def turn(self, seconds):
        begin = self.cell.time

        def angle(stamp):
            u = min((stamp - begin) / SECOND / seconds, 1)
            return u**3 * (10 - 15 * u + 6 * u * u)

        self.angle = angle
        return begin


@pytest.mark.parametrize(("period", "share"), [(5 * MS, 0.03), (50 * MS, 0.15)])
def test_it_predicts_what_simulate_does(cell, period, share):
    table = Turntable(cell, period, tf_timeout=0.2)
    close(six(table.wrenches[-1]), AT_REST, 1e-5)
    begin = table.turn(0.6)
    table.run_to(begin + 3 * SECOND // 2)
    times, turns = move((0, 0, 1), duration=0.6)
    known = DAMPED.simulate(times, turns @ Pose(position=(0.5, 0, 0.3)), settle=1.5)
    stamps = np.array([stamp_of(each) - begin for each in table.wrenches]) / SECOND
    columns = known.base_wrenches.as_vector("force_torque").T
    expected = np.transpose([np.interp(stamps, known.times, column) for column in columns])
    close([six(each) for each in table.wrenches], expected, share * abs(expected - AT_REST).max())
    assert {each.header.frame_id for each in table.wrenches} == {"flange"}
    cell.rig.convention(OUTPUT, axes="flange", about="flange", sign="on_robot", predicted=True)


def test_it_draws_the_rod_and_warns_of_a_swing(cell):
    shapes = cell.rig.collect(MarkerArray, f"{NODE}/shape")
    table = Turntable(cell, swing_limit=0.05)
    table.until(lambda: shapes)
    tip = shapes[-1].markers[0].points[-1]
    close((tip.x, tip.y, tip.z), STEEL.sag().tip, 1e-5)
    assert not any("swing" in status.message for status in cell.rig.statuses[NODE])
    table.turn(0.4)
    cell.rig.complaint(NODE, "swing_limit is 0.05", table.step)
    table.until(lambda: abs(shapes[-1].markers[0].points[-1].y) > 0.05)


def test_no_motion_is_invented_in_a_gap_or_after_a_jump_in_time(cell):
    table = Turntable(cell)
    cell.rig.complaint(NODE, "stale pose")
    for leap, angle in ((SECOND // 2, 1.0), (-50 * SECOND, 2.0), (3600 * SECOND, -1.0)):
        cell.time += leap
        table.angle = lambda _, angle=angle: angle
        table.run_to(cell.time + SECOND // 4)
    assert any("rod restarted" in status.message for status in cell.rig.statuses[NODE])
    close([six(each) for each in table.wrenches] - AT_REST, 0, 1e-5)


def test_a_second_publisher_does_not_whip_the_rod(cell):
    table = Turntable(cell)

    def with_a_stray():
        table.step()
        if cell.time % (100 * MS) == 0:
            cell.pose(1.0, cell.time + MS)

    cell.rig.complaint(NODE, "two publishers", with_a_stray)
    table.run_to(cell.time + SECOND)
    close([six(each) for each in table.wrenches] - AT_REST, 0, 1e-5)


@pytest.mark.parametrize("frozen", [0.8, 2.0])
def test_a_node_that_falls_behind_says_so_and_catches_up(cell, frozen):
    table = Turntable(cell)
    table.process.popen.send_signal(signal.SIGSTOP)
    thaw = cell.time + frozen * SECOND
    table.until(lambda: cell.time > thaw)
    table.process.popen.send_signal(signal.SIGCONT)
    cell.rig.complaint(NODE, "s behind its mount", table.step)
    table.until(lambda: cell.time - stamp_of(table.wrenches[-1]) < 100 * MS)
    close([six(each) for each in table.wrenches] - AT_REST, 0, 1e-5)


@pytest.mark.parametrize(
    ("mount", "mass", "doubt"), [("rod", None, False), ("rod", MASS, False), ("tool", None, True)]
)
def test_statics_counts_the_rods_weight_once(rig, mount, mass, doubt):
    rod = urdfs.link("rod", mass, (0.5, 0, 0)), urdfs.joint("to_rod", "fixed", "tool", "rod")
    rig.latch("robot_description", urdfs.seesaw(*rod))
    holding, stamps = rig.collect(JointState, "/wrench_statics/holding"), iter(range(200, 10**6))
    start(rig, pose_source="model", mount_frame=mount)
    rig.start("statics", "-r", f"wrench:={OUTPUT}")

    def step():
        rig.send("joint_states", joint_message(next(stamps) * 5 * MS, {"tilt": 0}))

    rig.until(lambda: len(holding) > 20, step)
    close([each.effort for each in holding], -(9.81 * (1 + MASS) * 0.5 + AT_REST[4]), 1e-5)
    assert ("weight" in rig.convention(OUTPUT, step)["assumed"]) == doubt


def test_bad_configuration_is_named(rig):
    for process, words in (
        (start(rig), "set mount_frame"),
        (rig.start("flexible_tool", mount_frame="a", rod_file="no.yaml"), "rod_file: no.yaml"),
    ):
        assert process.wait() == 2
        assert words in process.log
