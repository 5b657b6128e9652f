"""Joints' positions, velocities and efforts, in each layout that holds them."""

import pytest

from support import close
from wrench_tools import Robot, demo, read_recording
from wrench_tools.messages import JointState

A, B = Robot.from_file(demo.URDF).joints[:2]
FIELDS = [f"{joint}/{field}" for field in ("position", "velocity", "effort") for joint in (A, B)]
NUMBERS = "0.1,0.2,3,4,5,6"


def states_of(tmp_path, text, **flags):
    (tmp_path / "joints.csv").write_text(text)
    (source,) = read_recording(tmp_path / "joints.csv", urdf=demo.URDF, **flags).sources
    return [message for _, message in source.messages() if isinstance(message, JointState)]


LAYOUTS = {
    "columns": f"t,{','.join(FIELDS)}\n7,{NUMBERS}\n",
    "PlotJuggler": f"__time,{','.join(f'/joint_states/{f}' for f in FIELDS)}\n7,{NUMBERS}\n",
    "ros2 topic echo": f"7,0,,{A},{B},{NUMBERS}\n",
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_joint_state_has_velocities_and_efforts(tmp_path, layout):
    (state,) = states_of(tmp_path, LAYOUTS[layout])
    assert (state.stamp, state.names) == (7 * 10**9, (A, B))
    close(state[2:], [(0.1, 0.2), (3, 4), (5, 6)])


def test_what_the_table_lacks_is_empty(tmp_path):
    (state,) = states_of(tmp_path, f"t,{A},{A}/effort\n7,0.1,5\n")
    assert state[2:] == ([0.1], (), [5])
