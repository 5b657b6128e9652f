"""`commission`: the written files must recover a known push, or nothing is written."""

import shlex

import numpy as np
import pytest
import yaml

from support import bags, close, simulated, urdfs
from support.simulated import Tool
from support.unknown_sensor import NOISE, Sensor, tour
from support.verbs import json_of, refusal_of, text_of
from wrench_tools import Payload, Pose, WrenchToolsError, commission, process, read_recording
from wrench_tools.sensor.decision import decide
from wrench_tools.sensor.diagnosis import Choice, Diagnosis, Option

TILTED = np.array([3.355, 0, -9.218])


@pytest.fixture
def rng():
    return np.random.default_rng(5)


@pytest.fixture
def sensor(rng):
    return Sensor(Tool.random(rng))


def assert_right(sensor, folder, rng):
    force, torque = sensor.errors(folder, rng)
    assert force < 0.25  # the noise alone is 0.16 N
    assert torque < 0.015


@pytest.mark.parametrize(
    ("faults", "needs_mass"),
    [
        ({"sign": "by_robot", "delay": 0.012, "torque_unit": "N*mm"}, False),
        ({"force_unit": "lbf", "torque_unit": "lbf*ft", "rpy": (0, 0, 0.8)}, True),
        ({"force_unit": "kN", "torque_unit": "N*mm", "axes": "base"}, True),
        ({"force_unit": "kgf", "axes": "base", "about": "base", "delay": 0.3}, True),
        ({"scale": (1, 1, 1, -1, -1, -1), "gravity": TILTED}, False),
        ({"scale": (-1, 1, 1, -1, 1, 1)}, False),
    ],
)
def test_the_files_recover_a_push_in_motion(tmp_path, rng, faults, needs_mass):
    sensor = Sensor(Tool.random(rng), **faults)
    found = sensor.commissioned(tmp_path, rng, mass=1.1 * sensor.tool.mass if needs_mass else None)
    assert_right(sensor, tmp_path, rng)
    close(found.payload.mass, sensor.tool.mass, 0.005)
    close(found.payload.inertia, sensor.tool.inertia, 0.1 * sensor.tool.inertia.max())
    close(found.input.get("delay", 0), sensor.delay, 0.001)
    close(found.noise, 0.165, 0.03)
    assert 2 <= found.touch_force <= 6


def test_a_centre_of_mass_behind_the_sensor_is_not_taken_for_a_negated_torque(
    tmp_path, rng, sensor
):
    sensor.tool.com = np.array([0.01, 0, -0.07])
    assert "scale" not in sensor.commissioned(tmp_path, rng).input
    assert_right(sensor, tmp_path, rng)


@pytest.mark.parametrize(
    ("faults", "swings", "given", "named", "flags"),
    [
        ({"force_unit": "lbf"}, True, {}, "--force-unit", {"force_unit": "lbf"}),
        ({}, True, {"sign": "by_robot"}, "contradicts --sign", {"sign": "on_robot"}),
        ({}, True, {"mass": 7}, "--mass is 7 kg", {}),
        ({"scale": (2e-3,) * 3 + (1e-5,) * 3}, True, {"mass": 2.5}, "--scale", None),
        ({"torque_unit": "lbf*ft"}, True, {}, "no usual units", {"torque_unit": "lbf*ft"}),
    ],
)
def test_a_refusal_writes_nothing_and_names_the_flag_that_helps(
    tmp_path, rng, faults, swings, given, named, flags
):
    sensor = Sensor(Tool.random(rng), **faults)
    with pytest.raises(WrenchToolsError, match=named):
        sensor.commissioned(tmp_path, rng, swings=swings, **given)
    assert not (tmp_path / "cell").exists()
    flags = {"scale": sensor.scale} if flags is None else flags
    commission(read_recording(tmp_path / "tour.csv"), output=tmp_path / "cell", **flags)
    assert_right(sensor, tmp_path, rng)


@pytest.mark.parametrize(
    ("point", "words"),
    [(0.02, "no usual units"), (0.14, "looks negated")],  # these mimic lbf*ft, and a mirror
)
def test_a_torque_about_the_tcp_is_refused(tmp_path, rng, point, words):
    tool = Tool(1.2, np.array([0, 0, 0.07]), np.ones(6), 0.003 * np.eye(3))
    path, seconds = tour(rng)
    times = np.arange(0, seconds, 0.01)
    wrenches = tool.reading(path, times) + rng.normal(0, NOISE, (len(times), 6))
    wrenches[:, 3:] -= np.cross([0, 0, point], wrenches[:, :3])
    file = simulated.save_posed(tmp_path / "tour.csv", wrenches, *path(times), times)
    with pytest.raises(WrenchToolsError, match=f"{words}.*the TCP.*--frame"):
        commission(read_recording(file), mass=1.2)


def test_the_swings_show_a_negated_tz_that_the_weight_never_loads(tmp_path, rng):
    tool = Tool(1.2, np.array([0, 0, 0.07]), np.ones(6), np.diag([0.003, 0.003, 0.001]))
    sensor = Sensor(tool, scale=(1, 1, 1, 1, 1, -1))
    with pytest.raises(WrenchToolsError, match="give --scale 1 1 1 1 1 -1"):
        sensor.commissioned(tmp_path, rng)
    sensor.commissioned(tmp_path, rng, scale=sensor.scale)
    assert_right(sensor, tmp_path, rng)


def test_the_axes_of_a_base_that_is_turned_in_the_world_need_its_name(tmp_path, rng, sensor):
    path, seconds = tour(rng, swings=False)
    times, bag = np.arange(0, seconds, 0.02), bags.Recorder()
    R, p = path(times)
    turn = Pose.from_xyz_rpy(rpy=(0, 0, 0.15)).rotation
    bag.transforms([0], [turn], np.ones((1, 3)), "world", "base", "/tf_static")
    bag.transforms(times, R, p)
    in_base = simulated.rewritten(
        sensor.tool.reading(path, times), R, p, "on_robot", "base", "sensor"
    )
    bag.wrenches(times, in_base, "base")
    words = "commission", bag.save(tmp_path), "--frame sensor --force-unit N -o", tmp_path / "cell"
    assert "'base' or 'world'. Give --base" in refusal_of(*words)
    close(json_of(*words, "--base base")["payload"]["com"], sensor.tool.com, 1e-4)


def at_rest(folder, rng, tool, factors=1):
    wrenches, R, p = simulated.at_rest(rng, tool, 12)
    return simulated.save_posed(folder / "rests.csv", wrenches * factors, R, p)


def test_rests_alone_need_the_mass_and_leave_the_delay_open(tmp_path, rng, sensor):
    file, folder = at_rest(tmp_path, rng, sensor.tool), tmp_path / "cell"
    assert "Give its --mass" in refusal_of("commission", file, "-o", folder)
    found = json_of("commission", file, "-o", folder, f"--mass {sensor.tool.mass}")
    close(found["payload"]["com"], sensor.tool.com, 0.001)
    assert "does not show the delay" in " ".join(found["notes"])


def test_at_rest_a_driver_that_removes_most_of_the_weight_is_not_taken_for_lbf(tmp_path, rng):
    tool = Tool(0.45, np.array([0, 0.02, 0.1]), np.ones(6), np.eye(3))
    words = refusal_of("commission", at_rest(tmp_path, rng, tool), "--mass 2 -o", tmp_path / "c")
    assert "lbf, or else the driver removes a part of the weight" in words


def test_at_rest_a_centre_behind_the_sensor_needs_the_scale(tmp_path, rng):
    tool = Tool(1, np.array([0, 0.02, -0.1]), np.ones(6), np.eye(3))
    words = "commission", at_rest(tmp_path, rng, tool), "--mass 1 -o", tmp_path / "c"
    assert "give --scale 1 1 1 1 1 1;" in refusal_of(*words)
    close(json_of(*words, "--scale 1 1 1 1 1 1")["payload"]["com"], tool.com, 0.001)


def test_the_printed_line_is_quoted_and_a_changed_file_is_kept(tmp_path, rng, sensor, monkeypatch):
    monkeypatch.chdir(tmp_path)
    folder = tmp_path / "my cell; ä"
    words = "commission", at_rest(tmp_path, rng, sensor.tool), "--force-unit N -o", folder
    line = shlex.split(text_of(*words).splitlines()[-1])
    assert line[3:] == ["cell.launch.py", f"params_file:={folder / 'cell.yaml'}"]
    text_of(*words)  # its own files are replaced
    changed = (folder / "cell.yaml").read_text() + "    low_pass_hz: 30.0\n"
    (folder / "cell.yaml").write_text(changed)
    assert "--force" in refusal_of(*words)
    assert (folder / "cell.yaml").read_text() == changed
    text_of(*words, "--force")
    shared = yaml.safe_load((folder / "cell.yaml").read_text())["/**"]["ros__parameters"]
    close(Payload.from_file(shared["payload_file"]).mass, sensor.tool.mass, 0.01)


@pytest.mark.parametrize(("in_urdf", "is_found"), [(2.4, True), (0.1, False)])
def test_a_bag_gives_the_topic_the_frames_and_the_loaded_link(
    tmp_path, rng, sensor, in_urdf, is_found
):
    """The sensor's frame is a link without mass. Beside it is the gripper, or only a camera."""
    urdf = urdfs.robot(
        *map(urdfs.link, ("floor", "flange", "ft")),
        urdfs.link("gripper", in_urdf),
        urdfs.joint("turn", "continuous", "floor", "flange"),
        urdfs.joint("to_ft", "fixed", "flange", "ft"),
        urdfs.joint("to_gripper", "fixed", "flange", "gripper"),
    )
    path, seconds = tour(rng, swings=False)
    times, bag = np.arange(0, seconds, 0.02), bags.Recorder()
    bag.text("/robot_description", urdf)
    bag.transforms(times, *path(times), "floor", "ft")
    bag.wrenches(times, sensor.tool.reading(path, times), "ft", "/ati/raw")
    bag.wrenches(times[:5], np.ones((5, 6)), "ft", "/another")
    file = bag.save(tmp_path)
    words = "commission", file, "--topic /ati/raw --force-unit N -o", tmp_path / "cell"
    if not is_found:
        assert "--acts-on" in refusal_of(*words)
        return
    found = json_of(*words)
    assert (found["frame"], found["base"]) == ("ft", "floor")
    assert (found["input"]["topic"], found["input"]["acts_on"]) == ("/ati/raw", "gripper")
    text_of(
        "process", file, "--config", tmp_path / "cell" / "cell.yaml", "-o", tmp_path / "out.csv"
    )
    forces = np.genfromtxt(tmp_path / "out.csv", delimiter=",", skip_header=1, usecols=(1, 2, 3))
    assert len(forces) > 1000
    assert np.nanmedian(abs(forces)) < 0.05


def test_the_moves_between_the_rests_show_a_base_that_hangs(tmp_path):
    rng, up = np.random.default_rng(0), np.array([0, 0, 9.81])
    sensor = Sensor(Tool.random(rng), gravity=up)
    file = sensor.record(tmp_path / "tour.csv", rng, *tour(rng, swings=False), 50)
    with pytest.raises(WrenchToolsError, match=r"hang\. Give --gravity 0 0 9\.81"):
        commission(read_recording(file), mass=sensor.tool.mass)
    found = commission(read_recording(file), mass=sensor.tool.mass, gravity=up)
    assert found.input["sign"] == "on_robot"


def test_at_rest_the_tree_shows_a_base_that_hangs(tmp_path, rng):
    tool, up = Tool(1, np.array([0, 0, 0.07]), np.ones(6), np.eye(3)), np.array([0, 0, 9.81])
    wrenches, R, p = simulated.at_rest(rng, tool, 12, up)
    bag = bags.Recorder()
    bag.transforms([0], [np.diag([1, -1, -1])], np.ones((1, 3)), "world", "base", "/tf_static")
    bag.transforms(np.arange(12), R, p)
    bag.wrenches(np.arange(12), wrenches)
    words = "commission", bag.save(tmp_path), "--base base --mass 1 -o", tmp_path / "cell"
    assert "'base' hangs in its tree. Give --gravity 0 0 9.81" in refusal_of(*words)
    found = json_of(*words, "--gravity 0 0 9.81")
    assert found["input"]["sign"] == "on_robot"
    assert "does not test the sign of tz" in " ".join(found["notes"])


def test_with_slow_poses_the_touch_is_above_the_inertia_that_is_left(tmp_path, rng, sensor):
    path, seconds = tour(rng)
    file = sensor.record(tmp_path / "tour.csv", rng, path, seconds, 20)
    found = commission(read_recording(file), mass=sensor.tool.mass, output=tmp_path / "cell")
    left = process(read_recording(file), tmp_path / "cell" / "cell.yaml")["contact"].wrench.force
    assert 0.5 < np.linalg.norm(left, axis=1).max() / found.touch_force < 1
    assert "too slow to remove the tool's inertia" in " ".join(found.notes)


def test_swings_that_load_nothing_are_not_taken_for_a_small_torque_unit(rng, sensor):
    path, seconds = tour(rng)
    times = np.arange(0, seconds, 0.02)
    R, p = path(times)
    weight = sensor.tool.reading(lambda _: (R, p), times) + rng.normal(0, NOISE, (len(times), 6))
    facts = {"sign": "on_robot", "axes": "sensor", "about": "sensor"}
    facts |= dict.fromkeys(("scale", "mount_rpy", "gravity"))
    diagnosis = Diagnosis(choices=[Choice([Option("", facts)], is_settled=True)])
    with pytest.raises(WrenchToolsError, match="stamps are right to 1 ms"):
        decide(diagnosis, simulated.readings(times, weight, R, p), {}, sensor.tool.mass)


def test_jitter_in_the_poses_stamps_hides_neither_the_delay_nor_the_units(tmp_path, rng, sensor):
    path, seconds = tour(rng)
    times = np.arange(0, seconds, 0.01)
    wrenches = sensor.tool.reading(path, times - 0.008) + rng.normal(0, NOISE, (len(times), 6))
    poses = path(times + rng.normal(0, 0.0005, len(times)))
    file = simulated.save_posed(tmp_path / "tour.csv", wrenches, *poses, times)
    found = commission(read_recording(file), mass=sensor.tool.mass)
    close(found.input["delay"], 0.008, 0.002)
    close(found.payload.com, sensor.tool.com, 0.001)
