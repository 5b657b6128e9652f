"""The tables of ../shared/inputs, each with the result that its README gives."""

import numpy as np
import pytest

from support import DATA, close, require
from wrench_tools import WrenchToolsError, calibrate, diagnose, identify, process, read_recording

require("data")
INPUTS = DATA.parent / "inputs"
POUND = 4.4482216152605
IN_POUNDS = [10 * POUND, 0, 0, 0.5 * POUND * 0.0254, 0, 0]


def table(*names, **flags):
    return read_recording(*(INPUTS / "tables" / name for name in names), **flags)


def output(recording, config, name):
    return process(recording, INPUTS / f"{config}.yaml")[name]


@pytest.mark.parametrize(
    ("name", "wrench", "step"),
    [
        ("unit_once.csv", [10 * POUND] * 3 + [POUND * 0.0254] * 3, 0.01),
        ("unit_row_merged.csv", [10 * POUND] * 3 + [POUND * 0.0254] * 3, 0.01),
        ("title_units.csv", IN_POUNDS, 0.01),
        ("unit_inlb.csv", IN_POUNDS, 0.01),
        ("netft.csv", [1.5, -0.25, 9.81, 0.12, -0.04, 0], 0.001),
        ("../defaults/netft_newtons.csv", [1.500123, -0.25, 9.810042, 0.12, -4e-4, 0], 0.001),
        ("iso.csv", [10, 0, 0, 0.5, 0, 0], 0.01),
        ("cp1252.csv", [10, 0, 0, 0.5, 0, 0], 0.01),
        ("utf16.txt", [10, 0, 0, 0.5, 0, 0], 0.01),
        ("labview_1904.csv", [10, 0, 0, 0.5, 0, 0], 0.01),
        ("time_elapsed.csv", [10, 0, 0, 0.5, 0, 0], 0.01),
    ],
)
def test_the_wrench_in_si_units_and_its_times(name, wrench, step):
    found = output(table(name), "sensor", "sensor")
    close(found.wrench.as_vector("force_torque"), [wrench] * len(found.stamp))
    assert set(np.diff(found.stamp)) == {round(step * 1e9)}


def test_a_frame_with_a_slash_leaves_the_sensor_alone():
    close(
        output(table("plotjuggler_slash.csv"), "base", "base").wrench.force, [(0, 10, 0)] * 5, 1e-6
    )


def test_a_time_without_a_name_gets_a_note_whose_advice_works():
    assert "1=t" in table("unnamed_time.csv").notes[0]
    close(table("unnamed_time.csv", columns="1=t").times, [0, 0.125, 0.25])


def test_the_filter_uses_the_rate_of_a_daq_log():
    close(output(table("ati_daq.csv"), "low_pass", "sensor").wrench.force[1, 2], 0.609, 1e-3)


def test_a_reach_of_400_m_is_refused():
    with pytest.raises(WrenchToolsError, match="--units mm"):
        process(table("pos_mm.csv"), INPUTS / "base.yaml")
    close(output(table("pos_mm.csv", units="mm"), "base", "base").wrench.torque[0], (0.5, 3, -1))


@pytest.mark.parametrize(
    ("name", "flags"), [("rtde.csv", {}), ("euler_deg.csv", {"units": "deg mm"})]
)
def test_the_tool_weighs_1_kg(name, flags):
    payload = calibrate(table(name, **flags)).payload
    close([payload.mass, *payload.com], [1, 0.01, 0.02, 0.06], 0.01)


def test_the_centre_of_an_rtde_log_lies_before_its_tcp():
    payload = calibrate(table("../defaults/rtde_tcp_offset.csv")).payload
    close([payload.mass, *payload.com], [1, 0, 0, -0.1], 0.002)


def test_angles_in_degrees_get_a_message_that_says_how():
    with pytest.raises(WrenchToolsError, match="--units deg mm"):
        table("euler_deg.csv")


def test_one_of_two_poses_can_be_chosen():
    with pytest.raises(WrenchToolsError, match=r"--columns 'aim_\*=-'"):
        table("two_poses.csv")
    # The table has no position, so it gives the base's axes, but no torque about the base.
    done = process(table("two_poses.csv", columns="aim_*=-"), {"outputs": {"a": {"axes": "base"}}})
    close(done["a"].wrench.force[:, 2], [-10, -10])


@pytest.mark.parametrize("names", [["no_finger.csv"], ["long_wrench.csv", "long_joints.csv"]])
def test_the_torque_of_the_one_joint(names):
    recording = table(*names, urdf=INPUTS / "robots" / "one.urdf", frame="tool0")
    close(output(recording, "statics", "external").torques[:, 0], [5, 5])


def test_a_comment_that_starts_with_a_percent_sign_changes_no_sign():
    assert diagnose(read_recording(INPUTS / "tours" / "percent_comment.csv")).sign == "on_robot"


def default(*names, **flags):
    return read_recording(*(INPUTS / "defaults" / name for name in names), **flags)


@pytest.mark.parametrize(
    ("name", "flags"),
    [
        ("tabs_and_spaces.txt", {"columns": "qx qy qz qw fx fy fz tx ty tz"}),
        ("abc.csv", {"units": "mm deg", "angles": "moving-zyx"}),
        ("zyz.csv", {"angles": "moving-zyz"}),
    ],
)
def test_the_tool_weighs_1_2_kg(name, flags):
    payload = calibrate(default(name, **flags)).payload
    close([payload.mass, *payload.com], [1.2, 0.01, -0.02, 0.06], 0.005)


@pytest.mark.parametrize("names", ["numbered_joints.csv", "split_position.csv split_effort.csv"])
def test_the_friction_of_a_joint_log(names):
    found = identify(default(*names.split(), urdf=INPUTS / "defaults" / "arm.urdf"))
    close([(j["coulomb"], j["viscous"]) for j in found.joints.values()], [(0.4, 0.3)] * 6, 0.05)
