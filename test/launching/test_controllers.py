"""The example, the manual's guard and the pasted blocks, on ros2_control's own controllers."""

import os
import runpy
import shlex
import signal
import sys
from unittest.mock import patch

import numpy as np
import pytest
import yaml

from support import ROOT, close, manual, pasted, require
from wrench_tools import Robot, demo

require("launch", "ros2_control", "psutil")
import psutil
from controller_manager_msgs.srv import (
    ConfigureController,
    ListControllers,
    LoadController,
    SwitchController,
)
from ros2run.api import get_executable_path
from sensor_msgs.msg import JointState
from std_msgs.msg import Bool

from support import installed
from support.rig import LATCHED, SECOND, Rig, stamp_of, wrench_message

PAGE, CONFIG = ROOT / "docs" / "force_controllers.md", ROOT / "config" / "hand_guiding.yaml"
EXAMPLE = runpy.run_path(str(ROOT / "launch" / "hand_guiding.launch.py"))
ROBOT = Robot.from_file(demo.URDF)
CONTROLLER, BROADCASTER = "admittance_controller", "force_torque_sensor_broadcaster"
PUSH, SPEED = 6.5, 0.025  # N, and the m/s that it gives: (6.5 − 1.5) N / (8 kg × 25 /s)


class Arm:
    """Hears the mock joints, and plays the sensor. It waits by the joints' stamps."""

    def __init__(self, rig):
        self.rig, self.force = rig, None
        self.states = rig.collect_fast(JointState, "joint_states")
        self.ready = rig.collect(Bool, "wrench_transformer/ready", LATCHED)

    def now(self):
        return self.rig.node.get_clock().now().nanoseconds

    def feel(self):
        if self.force is not None:
            self.rig.send("wrench", wrench_message(self.now(), "tcp", (0, self.force, 0)))

    def until(self, condition):
        return self.rig.until(condition, self.feel, period=0.01)

    def pose(self, stamp):
        self.until(lambda: self.states and stamp_of(self.states[-1]) >= stamp)
        state = next((m for m in reversed(self.states) if stamp_of(m) <= stamp), self.states[0])
        q = dict(zip(state.name, state.position, strict=True))
        return ROBOT.pose([q[joint] for joint in ROBOT.joints], "tcp")

    def travel(self, seconds, start=None):
        """Return the tcp's way in the tcp's axes, from `start` or now on."""
        start = start or self.now()
        first, last = self.pose(start), self.pose(start + round(seconds * SECOND))
        return (first.inverse() @ last).position

    def push(self, prepare):
        """Push until the arm has its full speed: each time back the way that it came."""
        home = ROBOT.pose(list(EXAMPLE["START"].values()), "tcp")
        side = 1 if (home.inverse() @ self.pose(self.now())).position[1] <= 0 else -1
        self.force, wanted = side * PUSH, np.array([0, side * SPEED, 0])

        def follows():
            prepare()
            return np.linalg.norm(self.travel(0.2) / 0.2 - wanted) < 0.03 * SPEED

        self.until(follows)

    def manage(self, kind, service, **fields):
        return self.rig.call(
            kind, f"controller_manager/{service}", kind.Request(**fields), self.feel
        )

    def switch(self, **names):
        strict = SwitchController.Request.STRICT
        return self.manage(SwitchController, "switch_controller", strictness=strict, **names).ok

    def is_active(self):
        found = self.manage(ListControllers, "list_controllers").controller
        return any((each.name, each.state) == (CONTROLLER, "active") for each in found)


@pytest.fixture(scope="class")
def example(tmp_path_factory):
    installed.share()
    domain = str(demo.spare_domain(os.getpid()))
    with patch.dict(os.environ, ROS_DOMAIN_ID=domain), Rig(tmp_path_factory.mktemp("arm")) as rig:
        words = ["ros2", "launch", "wrench_tools", "hand_guiding.launch.py", f"domain:={domain}"]
        rig.run(["env", "ROS_DOMAIN_ID=0", *words])  # the launch file must choose the domain itself
        arm = Arm(rig)
        arm.until(arm.is_active)
        yield arm


def interrupt_the_node(arm):
    """The launch file starts the node again a second later."""
    children = psutil.Process(arm.rig.processes[0].popen.pid).children()
    (node,) = (each for each in children if "/wrench_transformer " in " ".join(each.cmdline()))
    node.send_signal(signal.SIGINT)


FAULTS = {
    "lost": lambda arm: setattr(arm, "force", None),
    "saturated": lambda arm: setattr(arm, "force", -100 * np.sign(arm.force)),
    "ctrl_c": interrupt_the_node,
    "killed": lambda arm: arm.rig.processes[-1].stop(signal.SIGKILL),
}


def assert_a_stop(arm, fault, prepare=lambda: None):
    """From 0.3 s after the fault, the arm must rest. A busy machine only adds time: try again."""
    for _ in range(4):
        arm.push(prepare)
        start = arm.now()
        FAULTS[fault](arm)
        later = np.linalg.norm(arm.travel(0.5, start + round(0.3 * SECOND)))
        whole = np.linalg.norm(arm.travel(0.8, start))
        print(f"{fault}: {whole * 1000:.2f} mm in all, {later * 1000:.3f} mm after 0.3 s")
        if later < 2e-4 and whole < 0.3 * SPEED:  # without a stop, `later` is 12 mm
            return
    pytest.fail(f"the arm went on for {later * 1000:.2f} mm")


class TestTheExample:
    def test_the_arm_follows_the_manuals_push(self, example):
        (command,) = (each for each in manual.commands(PAGE) if "topic pub" in each)
        hand = example.rig.run([*shlex.split(command)[1:], "-p", "1000"])  # quiet, in our domain
        example.until(lambda: abs(example.travel(0.5) / 0.5 - (0, SPEED, 0)).max() < 0.03 * SPEED)
        hand.stop(signal.SIGKILL)
        example.until(lambda: abs(example.travel(0.2)).max() < 1e-6)

    def test_a_force_within_the_dead_band_moves_nothing(self, example):
        example.force = 1.4
        example.until(lambda: example.ready and example.ready[-1].data)
        close(example.travel(0.5), 0, 1e-6)

    @pytest.mark.parametrize("fault", ["lost", "saturated", "ctrl_c"])
    def test_the_arm_stops(self, example, fault):
        assert_a_stop(example, fault)
        assert example.is_active()


def start_controllers(rig, urdf, text, *more):
    """Return the arm, with all controllers but the last one active."""
    (file := rig.folder / "controllers.yaml").write_text(text)
    (rig.folder / "arm.urdf").write_text(urdf)
    for package, name, *arguments in (
        ("robot_state_publisher", "robot_state_publisher", str(rig.folder / "arm.urdf")),
        ("controller_manager", "ros2_control_node", "--ros-args", "--params-file", str(file)),
    ):
        rig.run([get_executable_path(package_name=package, executable_name=name), *arguments])
    arm, names = Arm(rig), ["joint_state_broadcaster", *more, CONTROLLER]
    for name in names:
        assert arm.manage(LoadController, "load_controller", name=name).ok
        assert arm.manage(ConfigureController, "configure_controller", name=name).ok
    assert arm.switch(activate_controllers=names[:-1])
    return arm


def test_the_manuals_guard_stops_a_controller_that_gets_no_zeros(rig):
    arm = start_controllers(rig, EXAMPLE["mock_arm"](), CONFIG.read_text())
    parameters = yaml.safe_load(CONFIG.read_text())["/**"]["ros__parameters"]
    parameters |= yaml.safe_load(*manual.examples(PAGE, "yaml guard"))
    parameters["outputs"]["admittance"]["dead_band"] = [1.5, 0.1]  # only for the same speed
    guard = rig.run([sys.executable, "-c", *manual.examples(PAGE, "python guard")])

    def activate():
        if rig.processes[-1] is guard or rig.processes[-1].popen.poll() is not None:
            rig.start("transformer", **parameters)
        if arm.ready and arm.ready[-1].data and not arm.is_active():
            arm.switch(activate_controllers=[CONTROLLER])

    assert arm.switch(activate_controllers=[CONTROLLER])
    arm.until(lambda: not arm.is_active())  # there is no node yet
    for fault in ("lost", "saturated", "killed"):
        assert_a_stop(arm, fault, activate)
        assert not arm.is_active()
    guard.stop(signal.SIGKILL)


def arm_with_a_raw_sensor(reading, tilt):
    names = [f"{part}.{axis}" for part in ("force", "torque") for axis in "xyz"]
    interfaces = "".join(
        f'<state_interface name="{name}"><param name="initial_value">{value}</param>'
        "</state_interface>"
        for name, value in zip(names, reading, strict=True)
    )
    hardware = EXAMPLE["ARM"].replace('"arm"', '"ft"')
    sensor = hardware.format(f'<sensor name="ft">{interfaces}</sensor>')
    urdf = EXAMPLE["mock_arm"]().replace("</robot>", f"{sensor}</robot>")
    return urdf.replace('<origin xyz="0 0 0"/>', f'<origin rpy="{tilt} 0 0"/>', 1)


def controllers_before_the_paste():
    """A spring of 200 N/m on the raw sensor, with a weight that is wrong."""
    nodes = yaml.safe_load(CONFIG.read_text())
    manager, own = (nodes[name]["ros__parameters"] for name in ("controller_manager", CONTROLLER))
    del manager[CONTROLLER]["node_options_args"]
    manager[BROADCASTER] = {"type": f"{BROADCASTER}/ForceTorqueSensorBroadcaster"}
    nodes[BROADCASTER] = {"ros__parameters": {"sensor_name": "ft", "frame_id": "tcp"}}
    own["ft_sensor"]["name"], own["gravity_compensation"]["CoG"]["force"] = "ft", 20.0
    own["admittance"] |= {
        "mass": [2.0] * 3 + [0.2] * 3,
        "stiffness": [200.0] * 3 + [20.0] * 3,
        "joint_damping": 0.0,
    }
    return yaml.safe_dump(nodes)


@pytest.mark.parametrize(
    ("name", "force"),
    [(name, (0, 0, 0)) for name in pasted.SENSORS] + [("tilted_lbf", (2, -3, 1))],
    ids=[*pasted.SENSORS, "tilted_lbf_pushed"],
)
def test_on_the_pasted_blocks_only_a_push_moves_the_arm(rig, name, force):
    sensor, start = pasted.SENSORS[name], list(EXAMPLE["START"].values())
    R = ROBOT.pose(start, "sensor").rotation
    (reading,) = pasted.raw(sensor, R[None], np.r_[force, 0, 0, 0])
    blocks = pasted.exports(sensor, rig.folder)
    text = controllers_before_the_paste() + blocks["control_toolbox"] + blocks[CONTROLLER]
    urdf = arm_with_a_raw_sensor(reading, pasted.TILT * name.startswith("tilted"))
    arm = start_controllers(rig, urdf, text, BROADCASTER)
    assert arm.switch(activate_controllers=[CONTROLLER])
    arm.until(lambda: arm.travel(0.1).any())  # the last digits show that the wrench arrives
    arm.until(lambda: abs(arm.travel(0.5)).max() < 1e-6)
    way = (ROBOT.pose(start, "tcp").inverse() @ arm.pose(arm.now())).position
    print(f"{name}: {np.linalg.norm(way - np.array(force) / 200) * 1000:.4f} mm")
    assert np.linalg.norm(way - np.array(force) / 200) < 1e-4
