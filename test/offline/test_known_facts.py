"""What a URDF, an arm file or a bag says is used, and what they leave unknown is withheld."""

import re
from dataclasses import replace

import numpy as np
import pytest
import yaml

from support import DATA, close, require, simulated
from support.verbs import json_of, refusal_of, run
from support.worn_arm import JOINTS, save
from wrench_tools import (
    Payload,
    Pipeline,
    Robot,
    Wrench,
    WrenchToolsError,
    demo,
    process,
    read_recording,
)

DEFAULTS = DATA.parent / "inputs" / "defaults"
Q = np.array([0.1, -0.5, 1.2, 0.3, 1.0, 0.2])
POSTURE = " ".join(f"{name}={value}" for name, value in zip(JOINTS, Q, strict=True))
PUSH = Wrench((1, 2, 3))
EXTERNAL = Robot.from_file(demo.URDF).external_torques(Q, PUSH, "tcp")


def statics(**parameters):
    return {"wrench_statics": {"ros__parameters": parameters}}


def without_masses(folder, count=0):
    """The first `count` links lose their masses, or all."""
    text = re.sub("(?s)<inertial>.*?</inertial>", "", demo.URDF.read_text(), count=count)
    (folder / "bare.urdf").write_text(text)
    return folder / "bare.urdf"


@pytest.mark.parametrize("count", [0, 6], ids=["all", "all but the tool"])
def test_without_masses_the_verbs_give_only_external_torques(tmp_path, count):
    urdf = without_masses(tmp_path, count)
    words = "statics", urdf, "--joints", POSTURE
    assert "gives no mass" in refusal_of(*words)
    assert "gives no mass" in refusal_of("dynamics", *words[1:])
    assert "gives no mass" in run(*words, "--frame tcp --force 1 2 3")[2]
    found = json_of(*words, "--frame tcp --force 1 2 3")
    assert found["gravity"] is found["holding"] is None
    close(found["external"], EXTERNAL)
    assert run(*words, "--arm-file urdf")[0] == (0 if count else 2)


def test_without_masses_a_robot_has_no_dynamics(tmp_path):
    robot = Robot.from_file(without_masses(tmp_path, 6))
    methods = {
        1: [robot.mass_matrix, robot.potential_energy],
        2: [robot.coriolis_torques, robot.coriolis_matrix, robot.kinetic_energy],
        3: [robot.forward_dynamics],
    }
    for count, some in methods.items():
        for method in some:
            with pytest.raises(WrenchToolsError, match="gives no mass"):
                method(*[Q] * count)


def test_without_masses_a_pipeline_gives_only_external_torques(tmp_path):
    config = statics(input={"weight": "removed"}, pose_source="model")
    pipeline = Pipeline(config, urdf=without_masses(tmp_path), node="wrench_statics")
    results = pipeline.add_joint_state(10**9, dict(zip(JOINTS, Q, strict=True)))
    (result,) = results + pipeline.add_wrench(10**9, "tcp", PUSH)
    assert result.name == "external"
    close(result.torques, EXTERNAL)
    assert any(each.startswith("no masses") for each in pipeline.take_problems())


def test_without_masses_process_gives_only_external_torques(tmp_path):
    urdf, times = without_masses(tmp_path), np.arange(30) / 100
    q = np.tile(Q, (30, 1))
    header = ",".join(["t,fx,fy,fz,tx,ty,tz", *(f"{name}/position" for name in JOINTS)])
    rows = np.column_stack([times, np.tile([1, 2, 3, 0, 0, 0], (30, 1)), q])
    np.savetxt(tmp_path / "a.csv", rows, delimiter=",", header=header, comments="")
    recording = read_recording(tmp_path / "a.csv", urdf=urdf, frame="tcp")
    done = process(recording, statics(input={"weight": "removed"}))
    assert (list(done), done.dropped) == (["external"], 0)
    close(done["external"].torques[-1], EXTERNAL)
    assert any(each.startswith("no masses") for each in done.notes)

    joints = read_recording(save(tmp_path / "b.csv", times, q, None, q * 0 + EXTERNAL), urdf=urdf)
    done = process(
        joints, statics(estimate={"link": "tcp", "effort": "external", "force_only": True})
    )
    close(done["estimated"].wrench.force[-1], PUSH.force, 0.01)
    for config in (statics(), statics(estimate={"link": "tcp"}, arm_file="urdf")):
        with pytest.raises(WrenchToolsError, match="gives no mass"):
            process(joints, config)


def identified(folder, table, urdf):
    require("data")
    found = json_of(
        "identify", DEFAULTS / table, "--urdf", DEFAULTS / urdf, "-o", folder / "a.yaml"
    )
    recording = read_recording(DEFAULTS / table, urdf=DEFAULTS / urdf)
    return found, folder / "a.yaml", recording


def test_the_gravity_of_a_wall_is_found_kept_and_used(tmp_path):
    found, arm, recording = identified(tmp_path, "wall.csv", "arm.urdf")
    close(found["gravity"], (9.81, 0, 0), 0.03)
    assert max(each["after"] for each in found["residual"].values()) < 0.1
    urdf, estimate = DEFAULTS / "arm.urdf", {"link": "sensor", "force_only": True}
    on_the_wall = Robot.from_file(urdf, gravity=(9.81, 0, 0)).gravity_torques(Q)
    close(Robot.from_file(urdf, arm_file=arm).gravity_torques(Q), on_the_wall, 0.1)
    done = process(recording, statics(arm_file=arm, estimate=estimate))
    assert np.median(np.linalg.norm(done["estimated"].wrench.force, axis=1)) < 1

    for stated in ({"gravity": [0, 0, -9.81]}, {"gravity_frame": "base"}):
        with pytest.raises(WrenchToolsError, match=r"identified with 9\.81 0 0"):
            process(recording, statics(arm_file=arm, **stated))
    assert "identified with" in refusal_of("statics", urdf, "--arm-file", arm, "--gravity 0 0 -9.8")

    Payload("sensor", 1.0, (0, 0, 0)).save(tmp_path / "tool.yaml")
    config = {"arm_file": arm, "payload_file": tmp_path / "tool.yaml", "target_frames": ["base"]}
    pipeline = Pipeline({**config, "pose_source": "model", "compensate_inertia": False}, urdf=urdf)
    robot = Robot.from_file(urdf)
    pipeline.add_joint_state(10**9, dict(zip(robot.joints, Q, strict=True)))
    weight = robot.pose(Q, "base", "sensor").rotate(Wrench((9.81, 0, 0)))
    close(pipeline.add_wrench(10**9, "sensor", weight)[0].wrench.force, 0, 0.03)

    old = yaml.safe_load(arm.read_text())
    arm.write_text(yaml.dump({key: old[key] for key in ("schema", "robot", "joints")}))
    robot = Robot.from_file(urdf, arm_file=arm, gravity=(9.81, 0, 0))
    close(robot.gravity_torques(Q), on_the_wall, 0.1)


def test_a_lift_whose_effort_lacks_the_weight_is_left_out(tmp_path):
    found, arm, recording = identified(tmp_path, "lift.csv", "lift_arm.urdf")
    assert found["left_out"] == ["lift"]
    assert "lift" not in found["joints"]
    robot = Robot.from_file(DEFAULTS / "lift_arm.urdf", arm_file=arm)
    gravity = robot.gravity_torques([0, 0, 0.5, 0, 0, 0, 0])[2]
    close(gravity, -20.5, 0.2)
    done = process(recording, statics(arm_file=arm, estimate={"link": "l6", "force_only": True}))
    assert "lift" not in done["estimated/torques"].joints
    close(np.median(done["estimated"].wrench.force, axis=0), 0, 1)


RNG = np.random.default_rng(3)
TOOL, PATH = replace(simulated.Tool.random(RNG), mass=1.2), simulated.tour(RNG, 12)
TIMES = np.arange(0, 23, 0.02)
PART = replace(TOOL, mass=0.5, com=np.array([0.03, 0, 0.15]), bias=np.zeros(6))


def bag_with_part(folder, since, frame="sensor", factor=1):
    from support.bags import Recorder

    wrenches = TOOL.reading(PATH, TIMES) + (since <= TIMES)[:, None] * PART.reading(PATH, TIMES)
    wrenches += np.random.default_rng(0).normal(0, [0.02] * 3 + [0.001] * 3, wrenches.shape)
    bag = Recorder()
    tensor = PART.inertia[np.triu_indices(3)]
    com = bag.make("geometry_msgs/Vector3", *PART.com)
    inertia = bag.make("geometry_msgs/Inertia", PART.mass, com, *tensor)
    message = bag.make("geometry_msgs/InertiaStamped", bag.header(since, frame), inertia)
    bag.add(since, "/held_part", message)
    bag.transforms(TIMES, *PATH(TIMES))
    bag.wrenches(TIMES, factor * wrenches, late=0.001)
    return bag.save(folder)


@pytest.mark.parametrize(("since", "sign"), [(0, "on_robot"), (11, "on_robot"), (7, "by_robot")])
def test_a_declared_part_is_subtracted(tmp_path, since, sign):
    bag = bag_with_part(tmp_path, since, factor=1 if sign == "on_robot" else -1)
    diagnosis = json_of("doctor", bag, "--mass 1.2")
    assert (diagnosis["sign"], diagnosis["force_unit"]) == (sign, "N")
    for found in (diagnosis, json_of("calibrate", bag, "--sign", sign)):
        close(found["mass"], 1.2, 0.005)
        close(found["com"], TOOL.com, 0.001)


def test_a_part_that_cannot_be_placed_stops_the_fit(tmp_path):
    assert "cannot be subtracted" in refusal_of("calibrate", bag_with_part(tmp_path, 0, "nowhere"))
