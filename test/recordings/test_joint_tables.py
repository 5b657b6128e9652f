"""Joints' positions, velocities and efforts, in each layout that holds them."""

import numpy as np
import pytest

from support import close
from wrench_tools import Robot, WrenchToolsError, demo, read_recording
from wrench_tools.messages import JointState

ARM = Robot.from_file(demo.URDF).joints
A, B = ARM[:2]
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


def test_a_velocity_without_a_unit_is_in_that_of_the_position(tmp_path):
    (state,) = states_of(tmp_path, f"t,{A},{A}/velocity,{A}/effort\n0,90,180,2\n", units="deg lbf")
    close(state[2:], [[np.pi / 2], [np.pi], [2]])


@pytest.mark.parametrize(
    ("spellings", "first"),
    [
        ("q{k} dq{k} tau{k}", 0),
        ("q_{k} qd_{k} tau_J_{k}", 1),
        ("q[{k}] velocity[{k}] effort[{k}]", 0),
        ("J{k} joint{k}_vel joint_torque_{k}", 1),
        ("pos_{name} vel_{name} eff_{name}", 0),
        ("{name} {name}.velocity tau{k}", 1),
    ],
)
def test_each_spelling_of_the_joints(tmp_path, spellings, first):
    names = [s.format(k=k, name=n) for s in spellings.split() for k, n in enumerate(ARM, first)]
    row = ",".join(map(str, range(17, -1, -1)))
    (state,) = states_of(tmp_path, f"t,{','.join(reversed(names))}\n7,{row}\n")
    order = [state.names.index(name) for name in ARM]
    close(np.array(state[2:])[:, order], np.arange(18).reshape(3, 6))


def test_too_few_numbered_joints_are_not_guessed(tmp_path):
    with pytest.raises(WrenchToolsError, match="as many as the arm has"):
        states_of(tmp_path, "t,q0,q1,q2,q3\n0,0,0,0,1\n")


def test_efforts_of_another_table_are_interpolated_but_not_across_a_gap(tmp_path):
    (tmp_path / "q.csv").write_text(f"t,{A}\n0,1\n1.5,2\n10,3\n20,4\n22,5\n")
    rows = "".join(f"{t},{10 * t}\n" for t in (0, 1, 2, 3, 4, 5, 20, 21))
    (tmp_path / "tau.csv").write_text(f"t,{A}/effort\n{rows}")
    (source,) = read_recording(tmp_path / "tau.csv", tmp_path / "q.csv", urdf=demo.URDF).sources
    efforts = [m.effort[0] for _, m in source.messages() if isinstance(m, JointState)]
    np.testing.assert_allclose(efforts, [0, 15, np.nan, 200, np.nan])
    with pytest.raises(WrenchToolsError, match="positions of its joints"):
        read_recording(tmp_path / "tau.csv", urdf=demo.URDF)


def test_the_times_need_no_frame(tmp_path):
    (file := tmp_path / "a.csv").write_text(f"t,{A},fx,fy,fz,tx,ty,tz\n2,0,1,2,3,4,5,6\n")
    close(read_recording(file, urdf=demo.URDF).times, [2])
