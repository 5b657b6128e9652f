import subprocess
import sys

import numpy as np
import pytest

from support import close, require, urdfs
from support.urdfs import joint, link, mimic
from wrench_tools import Robot, WrenchToolsError

GOOD = urdfs.seesaw()


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (GOOD.replace('mass value="1"', 'mass value="-1"'), "link 'tool' has a negative mass"),
        (GOOD.replace('mass value="1"', 'mass value="1,5"'), "link 'tool'.*'1,5'.*not a number"),
        (GOOD.replace('mass value="1"', 'mass value="nan"'), "link 'tool'.*not a number"),
        (GOOD.replace('mass value="1"', 'mass value="1e308"'), "link 'tool'.*not a number"),
        (GOOD.replace('ixx="0.0"', ""), "link 'tool' lacks <inertia ixx"),
        (GOOD.replace('"0.0 1.0 0.0"', '"0 0 0"'), "joint 'tilt' has a zero axis"),
        (GOOD.replace('"0.5 0.0 0.0"', '"0.5 0"'), "joint 'to_tool'.*three numbers"),
        (GOOD.replace("revolute", "floating"), "joint 'tilt' has the type 'floating'"),
        (GOOD.replace("<limit", "<limits"), r"Joint \[tilt\] is of type REVOLUTE but.*limits"),
        (GOOD.replace('parent link="arm"', 'parent link="ram"'), r"\[ram\] of joint \[to_tool\]"),
        (urdfs.seesaw(link("loose")), r"Two root links found: \[base\] and \[loose\]"),
        (urdfs.seesaw(link("tool")), "'tool' is not unique"),
        (urdfs.seesaw(joint("again", "fixed", "base", "tool")), "'tool' is the child of both"),
        (
            urdfs.seesaw(
                *map(link, "ab"), joint("ab", "fixed", "a", "b"), joint("ba", "fixed", "b", "a")
            ),
            "link 'a' is part of a loop",
        ),
        (
            urdfs.seesaw(link("a"), joint("j", "revolute", "tool", "a", more=mimic("tilts"))),
            "'j' mimics 'tilts'.*Did you mean 'tilt'",
        ),
        (urdfs.seesaw(link("a"), joint("j", "revolute", "tool", "a", more=mimic("j"))), "loop"),
        (GOOD[:-3], "not well-formed XML.*line 1"),
        ("", "not well-formed"),
        ("<sdf/>", "starts with <robot>"),
        (urdfs.seesaw("<xacro:arm/>"), "is xacro"),
    ],
    ids=lambda value: value[-30:],
)
def test_a_bad_urdf_is_refused_with_its_reason(text, words, capfd):
    with pytest.raises(WrenchToolsError, match=words):
        Robot.from_urdf(text)
    assert not capfd.readouterr().err


def test_the_limits(tmp_path):
    with pytest.raises(WrenchToolsError, match="257 moving joints"):
        Robot.from_urdf(urdfs.random_tree(np.random.default_rng(0), 257, ["revolute"]))
    with (tmp_path / "huge.urdf").open("wb") as file:
        file.truncate(16 * 2**20 + 1)
    with pytest.raises(WrenchToolsError, match="the limit is 16 MB"):
        Robot.from_file(tmp_path / "huge.urdf")


@pytest.mark.parametrize(
    "text",
    [
        '\n  <?xml version="1.0"?>' + GOOD,
        urdfs.seesaw("<gazebo><sensor:camera/></gazebo>"),
        urdfs.seesaw(
            link("a"), joint("arm", "fixed", "tool", "a", axis=(0, 0, 0), more=mimic("x"))
        ),
        GOOD.replace('"0.0 1.0 0.0"', '"0 5 0"'),
        GOOD.replace('mass value="1"', 'mass value=" 1 "'),
    ],
    ids=[
        "blank line first",
        "undeclared prefix",
        "leftovers on a fixed joint",
        "long axis",
        "spaces",
    ],
)
def test_the_habits_of_real_urdfs_are_no_obstacle(text):
    close(Robot.from_urdf(text).gravity_torques([0]), [-4.905])


def test_xacro_with_arguments(tmp_path):
    require("xacro")
    file = tmp_path / "arm.urdf.xacro"
    text = GOOD.replace("<robot ", '<robot xmlns:xacro="http://www.ros.org/wiki/xacro" ')
    file.write_text(text.replace('mass value="1"', 'mass value="${2 * $(arg half)}"'))
    close(Robot.from_file(file, xacro_args={"half": "1"}).gravity_torques([0]), [-9.81])
    with pytest.raises(WrenchToolsError, match=r"xacro failed.*half"):
        Robot.from_file(file)


def test_the_largest_robot_fits_in_memory(tmp_path):
    joints = "".join(
        f'<link name="{k + 1}"/><joint name="j{k}" type="continuous">'
        f'<parent link="{k}"/><child link="{k + 1}"/></joint>'
        for k in range(250)
    )
    (tmp_path / "long.urdf").write_text(f'<robot name="r"><link name="0"/>{joints}</robot>')
    code = (
        "import sys, wrench_tools; wrench_tools.Robot.from_file(sys.argv[1]);"
        "print(open('/proc/self/status').read().partition('VmHWM:')[2].split()[0])"
    )
    kilobytes = subprocess.check_output([sys.executable, "-c", code, tmp_path / "long.urdf"])
    assert int(kilobytes) < 750_000
