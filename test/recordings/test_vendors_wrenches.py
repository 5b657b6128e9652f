"""ATI's logs hold counts or units, and UR's give the torque about the flange or the TCP."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from support import close
from wrench_tools import WrenchToolsError, calibrate, diagnose, process, read_recording

LBF = 4.4482216152605
SI, POUNDS = ("N", "Nm"), ("lbf", "lbf-in")
TURNS = Rotation.random(12, random_state=0)  # of the flange
OFFSET = np.array([0.03, -0.02, 0.15, 0.4, -0.9, 0.3])
CENTRE, WEIGHT = np.array([0.01, 0.02, 0.05]), np.tile([0, 0, -9.81], (12, 1))  # in the flange
CENTRE_IN_TCP = Rotation.from_rotvec(OFFSET[3:]).inv().apply(CENTRE - OFFSET[:3])


def net_ft(folder, units, counts, rows, flag=None):
    text = f"RDT Sample Rate: 1000\nForce Units: {units[0]}\nCounts per Unit Force: {counts}\n"
    text += f"Torque Units: {units[1]}\nCounts per Unit Torque: {counts}\n"
    text += "Status (hex), RDT Sequence, F/T Sequence, Fx, Fy, Fz, Tx, Ty, Tz, Time\n"
    text += "".join(f"0x0,{k},{k},0,0,{fz},{tx},0,0,x\n" for k, (fz, tx) in enumerate(rows))
    (folder / "a.csv").write_text(text)
    return read_recording(folder / "a.csv", units=flag).wrenches.as_vector("force_torque")[:, 2:4]


@pytest.mark.parametrize(
    ("units", "counts", "cells", "right"),
    [
        (SI, 1e6, ("9.81", "-4.0E-4"), (9.81, -4e-4)),
        (SI, 1e6, ("9810000", "-400"), (9.81, -4e-4)),
        (SI, 1e6, ("9.81E+06", "-400.0"), (9.81, -4e-4)),
        (SI, 1e6, ("12500", "300"), (0.0125, 3e-4)),
        (SI, 1e6, ("0", "120000"), (0, 0.12)),
        (SI, 1e6, ("500", "2"), (500, 2)),
        (SI, 40, ("500.0", "2.0"), (500, 2)),
        (SI, 40, ("500", "2"), (12.5, 0.05)),
        (("kN", "Nmm"), 1e6, ("0.01", "120.0"), (10, 0.12)),
        (("kN", "Nmm"), 1e6, ("900", "120000000"), (0.9, 0.12)),
        (POUNDS, 1e6, ("2.5", "1.0"), (2.5 * LBF, 0.0254 * LBF)),
        (POUNDS, 1e6, ("2500000", "1000000"), (2.5 * LBF, 0.0254 * LBF)),
    ],
)
def test_a_net_ft_log_in_counts_or_in_units(tmp_path, units, counts, cells, right):
    close(net_ft(tmp_path, units, counts, [cells] * 3), [right] * 3)


@pytest.mark.parametrize("fz", ["9.81", "9810000"])
def test_a_long_start_of_zeros_decides_nothing(tmp_path, fz):
    close(net_ft(tmp_path, SI, 1e6, [(0, 0)] * 11_000 + [(fz, 0)])[-1], (9.81, 0))


def test_one_touch_shows_that_a_quiet_log_holds_counts(tmp_path):
    close(net_ft(tmp_path, SI, 1e6, [(900, 0)] * 9 + [(2_000_000, 0)])[-1], (2, 0))


@pytest.mark.parametrize(
    ("counts", "fz"), [(1000, 10), (1000, 200), (1e6, 3000), (1000, 9810.5), (1e6, 20000.0)]
)
def test_numbers_that_may_be_newtons_or_counts_are_asked_about(tmp_path, counts, fz):
    with pytest.raises(WrenchToolsError, match=f"{fz:g} N in the second. Give --units counts or"):
        net_ft(tmp_path, SI, counts, [(fz, 1)])
    close(net_ft(tmp_path, SI, counts, [(fz, 1)], "no-counts"), [(fz, 1)])
    close(net_ft(tmp_path, SI, counts, [(fz, 1)], "counts"), [(fz / counts, 1 / counts)])


LOG = """RDT Sample Rate: 500
Force Units: lbf
Counts per Unit Force: 1000000.0
Counts per Unit Torque: 1000000.0
Status (hex), RDT Sequence, F/T Sequence, Fx, Fy, Fz, Tx, Ty, Tz, Time
""" + "".join(f"0x0,{k},9,0,0,2000000,0,0,0,2024-01-02 09:00:00\n" for k in (4, 5, 7))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        *((" ", space) for space in ("\xa0", "\u202f", "  ", " \u200b")),
        *(("RDT Seq", f"{name}Seq") for name in ("RDT\xa0", "RDT", "RDT_", "rdt ")),
        ("F/T Sequence", "sample"),
        (
            "0x0,7",
            "Status\xa0(hex), RDT\xa0Sequence, F/T Sequence, Fx, Fy, Fz, Tx, Ty, Tz, Time\n0x0,7",
        ),
    ],
)
def test_a_net_ft_log_keeps_its_times_in_any_spelling(tmp_path, old, new):
    (tmp_path / "a.csv").write_text(LOG.replace(old, new), "utf-8")
    recording = read_recording(tmp_path / "a.csv")
    close(recording.times, [0, 0.002, 0.006])
    close(recording.wrenches.force[:, 2], 2 * LBF)


def test_a_net_ft_log_with_half_a_title(tmp_path):
    (file := tmp_path / "a.csv").write_text(LOG.replace("Counts per Unit", "Was"))
    close(read_recording(file).times, [0, 0.002, 0.006])
    with pytest.raises(WrenchToolsError, match="--units counts needs the lines"):
        read_recording(file, units="counts")
    file.write_text(LOG.partition("\n")[2])
    close(read_recording(file, rate=500).times, [0, 0.002, 0.006])


@pytest.mark.parametrize("number", ["1,000,000", "1.000.000,0", "1 000 000", "1'000'000", "1,000"])
@pytest.mark.parametrize("old", ["500", "1000000.0"])
def test_a_thousands_separator_in_the_title_is_not_a_decimal_mark(tmp_path, old, number):
    (tmp_path / "a.csv").write_text(LOG.replace(old, number))
    with pytest.raises(WrenchToolsError, match="without thousands separators"):
        read_recording(tmp_path / "a.csv")


@pytest.mark.parametrize("number", ["1000000,000", "1.000E+06", "1000000,,,,", "1000000, 7"])
def test_other_spellings_of_a_number_in_the_title(tmp_path, number):
    (tmp_path / "a.csv").write_text(LOG.replace("1000000.0", number))
    close(read_recording(tmp_path / "a.csv").wrenches.force[:, 2], 2 * LBF)


def test_a_torque_that_stays_in_counts_is_refused(tmp_path):
    (tmp_path / "a.csv").write_text(LOG.replace("Counts per Unit Torque", "Was"))
    with pytest.raises(WrenchToolsError, match="no Counts per Unit Torque"):
        read_recording(tmp_path / "a.csv")


def rtde(folder, about=(0, 0, 0), without="", **flags):
    """A tool of 1 kg, with the torque about this point of the flange."""
    tcp_turns = TURNS * Rotation.from_rotvec(OFFSET[3:])
    fields = {
        "actual_q": np.zeros((12, 6)),
        "actual_TCP_pose": np.hstack([TURNS.apply(OFFSET[:3]), tcp_turns.as_rotvec()]),
        "actual_TCP_force": np.hstack([WEIGHT, np.cross(TURNS.apply(CENTRE - about), WEIGHT)]),
        "tcp_offset": np.tile(OFFSET, (12, 1)),
    }
    fields.pop(without, None)
    header = " ".join(["timestamp", *(f"{name}_{k}" for name in fields for k in range(6))])
    rows = np.column_stack([5.0 * np.arange(12), *fields.values()])
    np.savetxt(folder / "a.csv", rows, header=header, comments="")
    return read_recording(folder / "a.csv", **flags)


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ({}, "for a CB3, give --columns 'tcp_offset_*=-'"),
        ({"about": OFFSET[:3], "columns": "tcp_offset_*=-"}, "read as about the TCP"),
        ({"about": OFFSET[:3], "without": "tcp_offset"}, "record tcp_offset too"),
    ],
)
def test_an_rtde_log_gives_the_wrench_at_a_turned_tcp(tmp_path, flags, words):
    recording = rtde(tmp_path, **flags)
    assert words in recording.notes[1]
    close(calibrate(recording).payload.com, CENTRE_IN_TCP, 1e-6)
    verdict = diagnose(recording)
    assert verdict.sign == "on_robot"
    assert "cannot tell the torque's sign" not in str(verdict.as_dict())
    in_base = process(recording, {"target_frames": ["base"]})["base"].wrench
    close(in_base.torque, np.cross(TURNS.apply(CENTRE), WEIGHT))  # the flange is at the origin


@pytest.mark.parametrize("flags", [{"without": "actual_TCP_pose"}, {"columns": "tcp_offset_5=-"}])
def test_a_torque_that_cannot_be_moved_is_refused(tmp_path, flags):
    with pytest.raises(WrenchToolsError, match="each row needs actual_TCP_pose"):
        rtde(tmp_path, **flags)


@pytest.mark.parametrize("without", ["", "actual_TCP_pose"])
def test_the_torque_stays_at_the_flange_of_a_urdf(tmp_path, without):
    links = ["base", "a", "b", "c", "d", "e", "tool0"]
    text = "".join(f'<link name="{link}"/>' for link in links) + "".join(
        f'<joint name="j{k}" type="continuous"><parent link="{links[k]}"/>'
        f'<child link="{links[k + 1]}"/></joint>'
        for k in range(6)
    )
    (tmp_path / "a.urdf").write_text(f'<robot name="a">{text}</robot>')
    recording = rtde(tmp_path, without=without, urdf=tmp_path / "a.urdf", frame="tool0")
    in_base = process(recording, {"target_frames": ["base"], "pose_source": "model"})["base"].wrench
    close(in_base.torque, np.cross(TURNS.apply(CENTRE), WEIGHT))
