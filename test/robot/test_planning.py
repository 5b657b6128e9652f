"""`plan`, on the demo arm and on changed copies. MuJoCo judges the goals as they are written."""

import subprocess

import numpy as np
import pytest
import yaml

from support import close, urdfs
from support.plans import Cell, Goal
from support.verbs import json_of, refusal_of, text_of
from wrench_tools import WrenchToolsError, demo, plan_excitation, plan_tour
from wrench_tools.robot.planning import excitation, tour
from wrench_tools.robot.planning.trajectory import Trajectory

ARM = demo.URDF.read_text()
NAMES = "shoulder_pan", "shoulder_lift", "elbow", "wrist_1", "wrist_2", "wrist_3"
START = dict(zip(NAMES, (0, 0.2, 0.8, 0, 0.6, 0), strict=True))
TOOL, WALL = (0.06, 0.16), (-1, 0.12, 0, 1, 0.13, 2)
JOINTS = "--joints " + " ".join(f"{name}={value}" for name, value in START.items())
FLAGS = f"--frame sensor --tool 0.06 0.16 {JOINTS}"
FLANGE = '<origin xyz="0 0 0.015"/><geometry><cylinder radius="0.035" length="0.03"/></geometry>'
TETRAHEDRON = "v 0 0 0\nv 9 0 0\nv 0 9 0\nv 0 0 9\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n"


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(excitation, "ROUNDS", 500)


def changed(old, new, text=ARM):
    assert old in text
    return text.replace(old, new, 1)


def with_parts(*parts, text=ARM):
    return changed("</robot>", "".join(parts) + "</robot>", text)


def block(name, xyz, size):
    shape = f'<origin xyz="{xyz}"/><geometry><box size="{size}"/></geometry>'
    return urdfs.link(name, 0.1, inertia=(1, 1, 1, 0, 0, 0)).replace(
        "</link>", f"<collision>{shape}</collision></link>"
    )


def with_mesh(name):
    return changed(FLANGE, f'<geometry><mesh filename="{name}" scale=".01 .01 .01"/></geometry>')


def turned_frame(roll):
    return with_parts(urdfs.link("ft"), urdfs.joint("f", "fixed", "sensor", "ft", rpy=(roll, 0, 0)))


def planned(urdf=ARM, planner=plan_tour, joints=START, **flags):
    plan = planner(urdf, frame="sensor", joints=joints, tool=TOOL, output="goal.yaml", **flags)
    goal = Goal("goal.yaml")
    cell = Cell(urdf, goal.names, "sensor", TOOL, flags.get("floor", 0), flags.get("box", ()))
    far, near = cell.gaps(goal.q[::3])
    assert far >= 0.02
    assert near > 0
    close(goal.q[[0, -1]], [[joints[name] for name in goal.names]] * 2, 1e-4)
    close(goal.v[[0, -1]], np.zeros_like(goal.v[:2]), 1e-3)
    return plan, goal, cell


def sent(monkeypatch, *points, urdf=ARM, **flags):
    """Give the checker these points in place of a search's result."""

    def search(scene):
        trajectory = Trajectory(scene)
        for seconds, moves, speeds in points:
            q, v = ([each.get(name, 0) for name in NAMES] for each in (START | moves, speeds))
            trajectory.add(seconds, np.array(q), np.array(v))
        return trajectory, {}

    monkeypatch.setattr(tour, "plan", search)
    return plan_tour(urdf, frame="sensor", joints=START, tool=TOOL, output="goal.yaml", **flags)


def test_a_tour_turns_gravity_round_and_swings_with_the_wrist_alone():
    plan, goal, cell = planned()
    assert plan.seconds <= 90
    assert not np.ptp(goal.q[:, :3], axis=0).round(9).any()
    assert abs(goal.v).max() <= 3 / 4
    assert abs(goal.q).max() <= 3.14
    lengths = [np.ptp(goal.times[rows]) for rows in goal.rests()]
    assert len(lengths) == 10
    assert 1.28 <= min(lengths) <= max(lengths) <= 2
    assert cell.uncertainty(goal) <= plan.quality["uncertainty"] + 1e-3 <= 1.15
    alpha = cell.turning(goal)
    brisk = alpha[np.linalg.norm(alpha, axis=1) > 5]
    assert np.linalg.eigvalsh(brisk.T @ brisk / len(brisk))[0] > 2.5**2


def test_a_tour_keeps_off_a_thin_wall_and_within_a_range_and_a_speed():
    _, goal, cell = planned(box=[WALL], range={"wrist_3": (-1.5, 2)}, speed=0.2, floor=-0.1)
    assert -1.5 <= goal.q[:, 5].min() <= goal.q[:, 5].max() <= 2
    assert abs(goal.v).max() <= 0.6
    assert cell.uncertainty(goal) <= 1.15


def test_the_large_joints_help_a_wrist_that_is_held_by_its_cable():
    _, goal, cell = planned(range={"wrist_1": (-0.2, 0.2), "wrist_2": (0.3, 0.9)})
    assert np.ptp(goal.q[:, :3], axis=0).max() > 0.2
    assert cell.uncertainty(goal) <= 4 / 3


def test_an_arm_on_a_wall_and_a_rail_with_fingers_and_an_endless_joint(monkeypatch):
    arm = changed('name="wrist_3" type="revolute"', 'name="wrist_3" type="continuous"')
    rail = '<axis xyz="1 0 0"/><limit lower="-1" upper="1" effort="99" velocity="1"/>'
    arm = changed('name="mount" type="fixed">', f'name="rail" type="prismatic">{rail}', arm)
    arm = with_parts(
        block("left", "0 0 0", ".01 .01 .01"),
        block("right", "0 0 0", ".01 .01 .01"),
        urdfs.joint("grip", "prismatic", "tcp", "left"),
        urdfs.joint("follower", "prismatic", "tcp", "right", more=urdfs.mimic("grip", -1)),
        text=arm,
    )
    start = START | {"rail": 0.3}
    plan, goal, cell = planned(arm, joints=start, gravity=(9.81, 0, 0), floor=-0.05)
    assert goal.names == ["rail", *NAMES]
    assert cell.uncertainty(goal, (1, 0, 0)) <= plan.quality["uncertainty"] + 1e-3 <= 1.15
    assert any("fingers" in each for each in plan.unknown)
    monkeypatch.setattr(tour, "plan", lambda scene: (Trajectory(scene), {}))
    plan_tour(arm, frame="sensor", joints=start, tool=TOOL)  # the base may slide on the floor


def test_an_excitation_is_rich_enough_for_identify(tmp_path):
    plan, goal, cell = planned(planner=plan_excitation, box=[(-1, 0.4, 0, 1, 0.41, 2)])
    assert abs(goal.v).max() <= 3 / 4
    assert plan.quality["condition_number"] < 200
    (tmp_path / "arm.urdf").write_text(ARM)
    found = cell.identified(goal, tmp_path / "arm.urdf")
    assert found.needs_motion == {}
    close([joint["viscous"] for joint in found.joints.values()], [0.8] * 6, 0.05)


def test_an_excitation_of_one_joint_that_can_hit_nothing():
    table = urdfs.joint("turn", "revolute", "base", "top")
    arm = urdfs.robot(urdfs.link("base"), block("top", "0 0 0", ".2 .2 .2"), table)
    plan = plan_excitation(arm, frame="top", joints={"turn": 0}, tool=TOOL)
    assert np.ptp(plan.ranges["turn"]) > 1


def test_the_verb_repeats_itself_and_its_line_hands_over_the_goal(tmp_path):
    file = tmp_path / "it's a $goal.yaml"
    text = text_of("plan tour", demo.URDF, FLAGS, "--plot path.png -o", file)
    first = file.read_text()
    data = json_of("plan tour", demo.URDF, FLAGS, "-o", file)
    assert file.read_text() == first
    assert all(each in text for each in (data["command"], *data["unknown"]))
    assert (tmp_path / "path.png").read_bytes().startswith(b"\x89PNG")
    shown = data["command"].replace("ros2 action send_goal", r"printf '%s\0'")
    words = subprocess.run(shown, shell=True, capture_output=True, check=True).stdout.split(b"\0")
    assert words[0] == b"/joint_trajectory_controller/follow_joint_trajectory"
    assert yaml.safe_load(words[2]) == yaml.safe_load(first)


@pytest.mark.parametrize(
    ("points", "flags", "words"),
    [
        ([(1, {"wrist_3": 0.5}, {})], {}, "limit of 'wrist_3'"),  # too fast between the points
        ([(9, {}, {"wrist_3": 0.7})], {"range": {"wrist_3": (-1, 1)}}, "limit of 'wrist_3'"),
        ([(9, {"shoulder_pan": 3}, {})], {"box": [(0, 0.5, 0, 1e-4, 0.6, 2)]}, "of box 1"),
        ([(9, {"shoulder_lift": 1.3}, {})], {}, "of the floor"),
    ],
)
def test_the_checker_judges_the_curve_between_the_points(
    points, flags, words, monkeypatch, tmp_path
):
    with pytest.raises(WrenchToolsError, match=words):
        sent(monkeypatch, *points, **flags)
    assert not list(tmp_path.iterdir())


def test_neighbours_may_share_a_housing_but_not_fold_into_each_other(monkeypatch):
    arm = changed(
        '<origin xyz="0 0 0.25"/>', '<origin xyz="0 0 2"/>'
    )  # the wrist is out of the way
    sent(monkeypatch, (9, {"elbow": 2}, {}), urdf=arm, floor=-9)
    with pytest.raises(WrenchToolsError, match=r"'forearm_link'.*'upper_arm_link'|'upper.*'fore"):
        sent(monkeypatch, (9, {"elbow": 2.9}, {}), urdf=arm, floor=-9)


def test_a_camera_cannot_hit_a_plug_on_the_next_link(monkeypatch):
    arm = with_parts(
        block("camera", "0.1 0 0", ".02 .02 .02"),
        block("plug", "0 0.1 0.06", ".02 .02 .02"),
        urdfs.joint("a", "fixed", "flange", "camera"),
        urdfs.joint("b", "fixed", "wrist_2_link", "plug"),
    )
    sent(monkeypatch, (9, {"wrist_3": -3}, {}), urdf=arm)
    with pytest.raises(WrenchToolsError, match="'camera' is within 20 mm of 'plug'"):
        sent(monkeypatch, (9, {"wrist_3": 3}, {}), urdf=arm)


def test_links_that_are_built_close_keep_20_mm_if_they_start_so(monkeypatch):
    """The gap between the two plates is 25 mm at the start, and 17 mm after a tilt of 0.04 rad."""
    tilt = urdfs.joint("tilt", "revolute", "base", "top", (0, 0, 0.045), axis=(0, 1, 0))
    arm = urdfs.robot(*(block(name, "0 0 0", ".4 .4 .02") for name in ("base", "top")), tilt)

    def tilted(start, end):
        def search(scene):
            (trajectory := Trajectory(scene)).add(9, np.array([end]))
            return trajectory, {}

        monkeypatch.setattr(tour, "plan", search)
        plan_tour(arm, frame="top", joints={"tilt": start}, tool=TOOL, floor=-1)

    tilted(0, 0.02)
    tilted(0.04, 0)
    with pytest.raises(WrenchToolsError, match="within 20 mm"):
        tilted(0, 0.04)


def test_a_continuous_joint_has_its_range_where_it_stands(monkeypatch):
    arm = changed('name="wrist_3" type="revolute"', 'name="wrist_3" type="continuous"')
    monkeypatch.setitem(START, "wrist_3", 14)
    sent(monkeypatch, (9, {"wrist_3": 15}, {}), urdf=arm, range={"wrist_3": (12, 16)})


def test_a_mimic_joint_moves_its_shapes_and_limits_its_leader(monkeypatch):
    arm = with_parts(
        block("flap", "0.3 0 0", ".02 .02 .02"),
        urdfs.joint("c", "revolute", "world", "flap", (-1, 0, 1), more=urdfs.mimic("wrist_3", 6)),
    )
    sent(monkeypatch, (9, {"wrist_3": 1.4}, {}), urdf=arm)
    for seconds, end in ((9, 1.6), (5, 1.4)):
        with pytest.raises(WrenchToolsError, match="limit of 'wrist_3'"):
            sent(monkeypatch, (seconds, {"wrist_3": end}, {}), urdf=arm)
    with pytest.raises(WrenchToolsError, match="'flap' is within 20 mm of box 1"):
        sent(monkeypatch, (9, {"wrist_3": 1.4}, {}), urdf=arm, box=[(-1, 0.2, 0, -1, 0.4, 2)])


@pytest.mark.parametrize("name", ["package://parts/a.obj", "file://{}/parts/a.obj", "parts/a.obj"])
def test_a_mesh_is_found_and_scaled(name, tmp_path, monkeypatch):
    (tmp_path / "parts").mkdir()
    (tmp_path / "parts" / "package.xml").write_text("<package><name>parts</name></package>")
    (tmp_path / "parts" / "a.obj").write_text(TETRAHEDRON)
    monkeypatch.setenv("ROS_PACKAGE_PATH", str(tmp_path))
    arm = with_mesh(name.format(tmp_path))
    sent(monkeypatch, urdf=arm, box=[(-1, 0.115, 0, 1, 1, 2)])
    with pytest.raises(WrenchToolsError, match="'flange' is within 21 mm of box 1"):
        sent(monkeypatch, urdf=arm, box=[(-1, 0.105, 0, 1, 1, 2)])


LOCKED = "--range " + " ".join(f"{name}={q - 0.2}:{q + 0.2}" for name, q in START.items())
OTHER_ARM = with_parts(block("d", "0 0 0", "1 1 1"), urdfs.joint("e", "revolute", "world", "d"))


@pytest.mark.parametrize(
    ("urdf", "flags", "words"),
    [
        (ARM.replace("collision>", "other>"), FLAGS, "without a <collision> for 'world'"),
        (changed(f"<collision>{FLANGE}</collision>", "").replace("collision>", "other>", 8), FLAGS,
         "'forearm_link'"),
        (with_mesh("package://gone/a.stl"), FLAGS, "'package://gone/a.stl' cannot be found"),
        (with_mesh("arm.urdf"), FLAGS, "'arm.urdf' is flat, or cannot be read"),
        (changed('velocity="3"', 'velocity="0"'), FLAGS, "<limit velocity> for 'shoulder_pan'"),
        (OTHER_ARM, FLAGS, "is given for 'e'"),
        (ARM, f"--frame sensor {JOINTS}", "--tool RADIUS LENGTH"),
        (ARM, f"{FLAGS} --tool 0 0.1", "--tool RADIUS LENGTH"),
        (ARM, f"{FLAGS} --tool 60 160", "in m"),
        (ARM, f"{FLAGS} --floor 0.5", "start is in collision"),
        (ARM, f"{FLAGS} --box -9 -9 -9 9 9 9", "of box 1"),
        (ARM, f"{FLAGS} --box 300 200 0 600 500 400", "--box in m"),
        (ARM, f"{FLAGS} --floor -700", "--box in m"),
        (turned_frame(np.pi), f"{FLAGS} --frame ft", "+z of 'ft' does not point away"),
        (turned_frame(np.pi / 2), f"{FLAGS} --frame ft", "+z of 'ft' does not point away"),
        (ARM, f"{FLAGS} {LOCKED}", "too little room"),
        (ARM, f"{FLAGS} --range elbow=1:2", "'elbow' starts at 0.8, outside"),
        (ARM, f"{FLAGS} --range elbow=-90:90", "in rad or m"),
        (ARM, f"{FLAGS} --range wrist_3=-10:10", "in rad or m"),
        (OTHER_ARM, f"{FLAGS} e=45", "'e' starts at 45"),
        (ARM, f"{FLAGS} --range elbow=2", "elbow=LOWER:UPPER"),
        (ARM, f"{FLAGS} --range elbo=0:2", "'elbo'"),
        (ARM, changed("elbow=0.8", "elbow=45", FLAGS), "rad or m"),
        (ARM, changed("elbow=", "elbo=", FLAGS), "Did you mean 'elbow'"),
        (ARM, f"{FLAGS} --frame base_link", "no joint moves 'base_link'"),
        (ARM, f"{FLAGS} --speed 25", "share of the limits"),
        (ARM, f"{FLAGS} --gravity 0 0 0", "--gravity is zero"),
        (ARM, f"{FLAGS} --plot goal.yaml", "would overwrite"),
    ],
    ids=lambda value: "urdf" if "<robot" in value else value[-24:],
)  # fmt: skip
@pytest.mark.parametrize("task", ["tour", "excitation"])
def test_bad_input_is_refused_and_nothing_is_written(task, urdf, flags, words, tmp_path):
    (tmp_path / "arm.urdf").write_text(urdf)
    assert words in refusal_of("plan", task, "arm.urdf -o goal.yaml", flags)
    assert not (tmp_path / "goal.yaml").exists()


def test_a_wrist_that_cannot_swing_about_three_axes_is_refused():
    locked = "--range wrist_1=0:0 wrist_2=0.6:0.6"
    assert "about three axes" in refusal_of("plan tour", demo.URDF, FLAGS, locked)


def test_only_force_replaces_a_file_of_another_kind(tmp_path, monkeypatch):
    (tmp_path / "goal.yaml").write_text("mass: 2")
    with pytest.raises(WrenchToolsError, match="--force"):
        sent(monkeypatch)
    assert (tmp_path / "goal.yaml").read_text() == "mass: 2"
    sent(monkeypatch, force=True)
    assert Goal("goal.yaml").names == list(NAMES)
