"""What the doctor prints goes into `process`, which must then find a known push."""

import re
from itertools import product

import numpy as np
import pytest
import yaml
from scipy.spatial.transform import Rotation

from support import close
from support.faulty_tours import Tour
from support.simulated import Tool, at_rest, rewritten, save, save_posed
from wrench_tools import calibrate, diagnose, process, read_recording
from wrench_tools.sensor import verdict

PUSH = np.array([3, -2, -10, 0.4, 0.2, -0.3])  # in the sensor's frame
CONVENTIONS = list(product(("on_robot", "by_robot"), ("sensor", "base"), ("sensor", "base")))
FAULTS = {
    "none": np.ones(6),
    **{name: 1 - 2 * np.eye(6)[k] for k, name in enumerate(["fx", "fy", "fz", "tx", "ty", "tz"])},
    **{name: 1 - 2 * np.tile(np.eye(3)[k], 2) for k, name in enumerate("xyz")},
    "left-handed": np.array([1, -1, 1, -1, 1, -1]),
    "all forces": np.repeat([-1, 1], 3),
    "all torques": np.repeat([1, -1], 3),
    "N*mm": np.repeat([1, 1000], 3),
    "lbf": 1 / np.repeat([4.44822, 0.112985], 3),
    "kN": np.repeat([1e-3, 1], 3),
    "counts": np.full(6, 250),
}


def processed(file, block, **more):
    parameters = yaml.safe_load(block)["/**"]["ros__parameters"] | more
    parameters["outputs"] = {"out": {"axes": "sensor", "about": "sensor"}}
    (config := file.with_name("cell.yaml")).write_text(
        yaml.safe_dump({"/**": {"ros__parameters": parameters}})
    )
    done = process(read_recording(file, frame="sensor"), config)
    return done["out"].wrench.as_vector("force_torque")


def is_the_push(wrenches):
    return np.allclose(wrenches, PUSH, rtol=0.02, atol=0.01)


@pytest.mark.parametrize("fault", FAULTS)
def test_the_block_or_else_an_alternative_recovers_a_push(tmp_path, fault):
    for seed, convention in enumerate(CONVENTIONS):
        rng = np.random.default_rng([seed, list(FAULTS).index(fault)])
        tool = Tool.random(rng)
        tool.com[2] = abs(tool.com[2])
        wrenches, R, p = at_rest(rng, tool, 14)
        tour, push = (
            save_posed(tmp_path / name, rewritten(each, R, p, *convention) * FAULTS[fault], R, p)
            for name, each in (("tour.csv", wrenches), ("push.csv", np.tile(PUSH, (14, 1))))
        )
        # Only the known mass can show the force unit.
        mass = tool.mass if seed % 2 or abs(FAULTS[fault][0]) != 1 else None
        found = diagnose(read_recording(tour), mass=mass)
        blocks = (
            [found.parameters]
            if found.parameters
            else [a["parameters"] for a in found.alternatives]
        )
        assert any(is_the_push(processed(push, each)) for each in blocks), convention
        assert found.parameters or fault != "none"


@pytest.mark.parametrize("fault", ["none", "all forces", "all torques"])
@pytest.mark.parametrize(
    ("seen", "is_pasted"), [((-0.02, 0.01, -0.07), False), ((0.08, 0.02, -0.01), True)]
)
def test_a_centre_that_is_not_towards_z_gives_both_torque_signs(tmp_path, fault, seen, is_pasted):
    tool = Tool.random(rng := np.random.default_rng(0))
    tool.com = np.array(seen) * (1 if fault == "none" else -1)
    wrenches, R, p = at_rest(rng, tool, 14)
    tour = save_posed(tmp_path / "tour.csv", wrenches * FAULTS[fault], R, p)
    push = save_posed(tmp_path / "push.csv", np.tile(PUSH, (14, 1)) * FAULTS[fault], R, p)
    found = diagnose(read_recording(tour), mass=tool.mass)
    assert bool(found.parameters) == is_pasted
    assert "cannot tell the torque's sign" in found.doubts[0]
    assert verdict.fault(found) == ""
    blocks = {each["when"]: each["parameters"] for each in found.alternatives}
    if is_pasted:
        blocks[found.parameters.splitlines()[0]] = found.parameters
    assert len(blocks) == 2
    for when, block in blocks.items():
        centre = np.array(re.search("is at (.*?) m", when)[1].split(), float)
        assert is_the_push(processed(push, block)) == np.allclose(centre, tool.com, atol=0.005)


@pytest.mark.parametrize("sign", ["on_robot", "by_robot"])
@pytest.mark.parametrize("removed", [0.5, 0.775, 0.9, 1.1, 1.225])
def test_a_drivers_payload_gives_alternatives_only(tmp_path, sign, removed):
    tool = Tool.random(rng := np.random.default_rng(0))
    tool.mass = 1 - removed
    wrenches, R, p = at_rest(rng, tool, 14)
    tour = save_posed(tmp_path / "tour.csv", rewritten(wrenches, R, p, sign), R, p)
    push = save_posed(tmp_path / "push.csv", rewritten(np.tile(PUSH, (14, 1)), R, p, sign), R, p)
    found = diagnose(read_recording(tour), mass=1)
    assert not found.parameters
    assert any(is_the_push(processed(push, each["parameters"])) for each in found.alternatives)


def test_calibrate_takes_the_scale(tmp_path):
    tool = Tool.random(rng := np.random.default_rng(0))
    wrenches, R, p = at_rest(rng, tool, 14)
    scale = np.array([-0.01, 0.01, 0.01, 0.002, -0.002, 0.002])
    file = save_posed(tmp_path / "tour.csv", wrenches / scale, R, p)
    found = calibrate(read_recording(file), scale=scale)
    close([found.mass, *found.com], [tool.mass, *tool.com], 0.01)


@pytest.mark.parametrize(("offset", "kind"), [(-9.9, "tables"), (2.5, "tables"), (9.5, "bag")])
def test_both_verbs_find_a_clock_offset(tmp_path, offset, kind):
    tour = Tour.random(3, [])
    times, (R, p) = tour.times + 100, tour.path(tour.times)
    if kind == "bag":
        from support.bags import Recorder

        recorder = Recorder()
        recorder.wrenches(times + offset, tour.wrenches, late=-offset)
        recorder.transforms(times, R, p)
        files = [recorder.save(tmp_path)]
    else:
        xyzw = Rotation.from_matrix(R).as_quat()
        files = [
            save(tmp_path / "wrench.csv", "t fx fy fz tx ty tz", times + offset, tour.wrenches),
            save(tmp_path / "poses.csv", "t x y z qx qy qz qw", times, p, xyzw),
        ]
    block = yaml.safe_load(diagnose(read_recording(*files)).parameters)
    close(block["/**"]["ros__parameters"]["input"]["delay"], offset, 0.003)
    found = calibrate(read_recording(*files))
    close(found.mass, tour.tool.mass, 0.005)
    assert "input.delay" in found.notes[0]
