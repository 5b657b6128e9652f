"""Joints' positions, velocities and efforts, in each layout that holds them."""

import numpy as np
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
    "rostopic echo -p": (
        "%time,field.header.seq,field.header.stamp,field.header.frame_id,field.name0,field.name1,"
        + ",".join(f"field.{f}{k}" for f in ("position", "velocity", "effort") for k in (0, 1))
        + f"\n7000500000,1,7000000000,,{A},{B},{NUMBERS}\n"
    ),
    "one joint a row": f"time,joint,position,velocity,effort\n7,{A},0.1,3,5\n7,{B},0.2,4,6\n",
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_joint_state_has_velocities_and_efforts(tmp_path, layout):
    (state,) = states_of(tmp_path, LAYOUTS[layout])
    assert (state.stamp, state.names) == (7 * 10**9, (A, B))
    close(state[2:], [(0.1, 0.2), (3, 4), (5, 6)])


def test_what_the_table_lacks_is_empty(tmp_path):
    (state,) = states_of(tmp_path, f"t,{A},{A}/effort\n7,0.1,5\n")
    assert state[2:] == ([0.1], (), [5])


def test_rtde_gives_the_joints_in_the_order_of_the_arm(tmp_path):
    stems = "target_q", "actual_q", "actual_qd", "actual_current"
    header = " ".join(["timestamp", *(f"{stem}_{k}" for stem in stems for k in range(6))])
    (state,) = states_of(tmp_path, f"{header}\n7 {' '.join(str(k / 10) for k in range(24))}\n")
    assert list(state.names) == list(Robot.from_file(demo.URDF).joints)
    close(state[2:], np.arange(6, 24).reshape(3, 6) / 10)


def test_each_row_of_an_echo_names_its_own_joints(tmp_path):
    states = states_of(tmp_path, f"7,0,,{A},{B},0.1,0.2\n8,0,,{B},{A},0.4,0.3\n")
    assert [(state.names, state.position) for state in states] == [
        ((A, B), [0.1, 0.2]),
        ((A, B), [0.3, 0.4]),
    ]


@pytest.mark.parametrize(
    "text", ["t,J\n0,0.5\n1,0.25\n", "t;J\n0;0,5\n1;0,25", "t J\n0 0,5\n1 0,25"]
)
def test_a_time_and_one_joint_are_a_table(tmp_path, text):
    states = states_of(tmp_path, text.replace("J", A))
    assert [(state.stamp, state.position) for state in states] == [(0, [0.5]), (10**9, [0.25])]


def test_one_joints_unit_holds_for_the_others(tmp_path):
    (state,) = states_of(tmp_path, f"t,{A} [deg],{B},{A}/velocity [deg/s]\n0,90,45,180\n")
    close([*state.position, state.velocity[0]], [np.pi / 2, np.pi / 4, np.pi])


def test_joints_far_past_their_limits_get_a_warning(tmp_path):
    (file := tmp_path / "a.csv").write_text(f"t,{A},{B}\n0,90,45\n")
    assert "in degrees" in read_recording(file, urdf=demo.URDF).notes[0]
    assert not read_recording(file, urdf=demo.URDF, units="deg").notes


def test_the_times_need_no_frame(tmp_path):
    (file := tmp_path / "a.csv").write_text(f"t,{A},fx,fy,fz,tx,ty,tz\n2,0,1,2,3,4,5,6\n")
    close(read_recording(file, urdf=demo.URDF).times, [2])
