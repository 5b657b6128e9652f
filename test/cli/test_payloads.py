import numpy as np
import pytest
import yaml

from support import close, urdfs
from support.verbs import json_of, refusal_of
from wrench_tools import Payload, Robot, Wrench, WrenchToolsError

VERSION_1 = """
schema: 1
frame: ft
mass: 15e-1
com: [0.01, 0, 0.05]
bias: {force: [1, 2, 3], torque: [0.1, 0.2, 0.3]}
inertia: {ixx: 0.004, ixy: 0.0001, ixz: 0, iyy: 0.003, iyz: 0, izz: 0.002}
uncertainty: {confidence: 0.95, mass: 0.002, com: [0.1, 0.1, 0.2]}
"""


@pytest.fixture
def file(tmp_path):
    (tmp_path / "tool.yaml").write_text(VERSION_1)
    return tmp_path / "tool.yaml"


def test_a_file_of_schema_1_opens_whole_and_survives_a_save(file):
    Payload.from_file(file).save(file)
    assert Payload.from_file(file).as_dict() == yaml.safe_load(VERSION_1) | {"mass": 1.5}
    assert Payload.from_file(file).weight((0, 0, -10)) == Wrench((0, 0, -15), (0, 0.15, 0))


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("mass: 15e-1", "mass: -1", "cannot be negative"),
        ("mass: 15e-1", "mass: 1,5", "mass is '1,5'"),
        ("mass: 15e-1", "mas: 1", "Did you mean 'mass'"),
        ("mass: 15e-1", "mass: 1\nmass: 2", "line 5 repeats 'mass'"),
        ("frame: ft", "", "lacks 'frame'"),
        ("schema: 1", "schema: 2\nlater: 1", "the schema is 2"),
        ("0.01, 0, 0.05", "0,01, 0, 0,05", "com must be a list of 3"),
        ("ixx: 0.004", "ixx: 4", "no body has"),
        ("[1, 2, 3]", "[1, 2, 3", "not valid YAML"),
        ("schema: 1", "schema:\u00a01", "no-break spaces"),
    ],
)
def test_a_bad_file_is_named(file, old, new, words):
    file.write_text(VERSION_1.replace(old, new))
    with pytest.raises(WrenchToolsError, match=rf"(?s)tool\.yaml.*{words}"):
        Payload.from_file(file)


def test_the_same_payload_for_a_urdf(file):
    exports = json_of("calibrate", file)["exports"]
    urdf = urdfs.seesaw().replace(
        urdfs.link("tool", 1), f'<link name="tool">{exports["urdf"]}</link>'
    )
    close(Robot.from_urdf(urdf).gravity_torques(np.zeros(1)), [-14.715 * 0.51])


def test_force_torque_tools_result_is_imported(file):
    file.write_text(
        "bias: [1, 2, 3, 4, 5, 6]\ngripper_com_frame_id: /ft\n"
        "gripper_com_pose: [0.1, 0.2, 0.3, 0, 0, 0]\ngripper_mass: 0.8\n"
        "calib_file_dir: ~/.ros/ft_calib\nloop_rate: 650.0\npose0: [0, 0, 1, 0, 0, 0]\n"
        "random_poses: false\nplanner: {attempts: 3}\n"
    )
    assert "would overwrite" in refusal_of("calibrate", file, "-o", file)
    json_of("calibrate", file, "-o", file.with_name("ours.yaml"))
    payload = Payload.from_file(file.with_name("ours.yaml"))
    assert (payload.frame, payload.mass, payload.bias) == ("ft", 0.8, Wrench((1, 2, 3), (4, 5, 6)))
    close(payload.com, (0.1, 0.2, 0.3))
