"""The ways in which a table states its units, its times, its rotations and its frames."""

import gzip
import zipfile

import numpy as np
import pytest
from scipy.io import savemat
from scipy.spatial.transform import Rotation

from support import close
from wrench_tools import WrenchToolsError, process, read_recording
from wrench_tools.files import read_yaml
from wrench_tools.recordings.table_source import parents_and_children
from wrench_tools.recordings.tracks import BLOCK, Stream, Track

SIX, ONES = "fx,fy,fz,tx,ty,tz", "1,1,1,1,1,1"
LBF, LBF_IN = 4.4482216152605, 4.4482216152605 * 0.0254


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8", **flags):
        (tmp_path / "a.csv").write_text(text, encoding)
        return read_recording(tmp_path / "a.csv", **flags)

    return read


def force_in_base(recording):
    return process(recording, {"target_frames": ["base"]})["base"].wrench.force


@pytest.mark.parametrize(
    "head",
    [
        "t,Fx_lbf_,Fy_lbf_,Fz_lbf_,Tx_lbf_in_,Ty_lbf_in_,Tz_lbf_in_",
        "t,fx,fy,fz (lbs),tx,ty,tz (in-lbs)",
        f"s,lbf,lbf,lbf,in-lb,in-lb,in-lb\nt,{SIX}",
        f"t,{SIX}\n-,lbf,-,-,lbf-in,-,-",
        f",[lbf],,,[lbf in]\nt,{SIX}",
        f",Force (lbf),,,Torque (lbf-in),,\nt,{SIX}",
        f"t,{SIX}\n\n# s,lbf,,,lbf*in,,",
        f"# Units: lbf, lbf-in\nt,{SIX}",
        f"t,{SIX}\n# forces in lbf, torques in lbf in",
        f"Force unit,lbf\nTorque unit,in-lb\nt,{SIX}",
        f"Force unit,Torque unit\nlbf,lbf-in\nt,{SIX}",
        f"Sensor,Torque unit,Force unit,,,,\nGamma,in-lb,lbf,,,,\n\nt,{SIX}",
        f"Test 3, all values in lbf and lbf-in\nt,{SIX}",
    ],
)
def test_a_unit_holds_wherever_it_is_stated(read, head):
    wrenches = read(f"{head}\n0,{ONES}\n").wrenches
    close(wrenches.as_vector("force_torque"), [[LBF] * 3 + [LBF_IN] * 3])


def test_a_column_may_hold_the_unit(read):
    close(read(f"t,{SIX},force_unit\n0,{ONES},kN\n").wrenches.force, [[1000] * 3])
    with pytest.raises(WrenchToolsError, match="line 3 gives the force in lbf"):
        read(f"t,{SIX},unit\n0,{ONES},N\n1,{ONES},lbf\n")


@pytest.mark.parametrize(
    "title",
    ["Range 5 kN", "Force in the tool frame", "Position in cell 2", "Unit 7", "Payload unit: kg"],
)
def test_a_title_that_states_no_unit_changes_nothing(read, title):
    recording = read(f"{title}\nt,{SIX},x,y,z,qx,qy,qz,qw\n0,{ONES},1,1,1,0,0,0,1\n")
    close(recording.wrenches.force, [[1, 1, 1]])
    assert not recording.notes


@pytest.mark.parametrize(
    "title",
    [
        "Pull test (lbf)",
        "Force in kg",
        "Units: oz, oz-in",
        "Units: counts",
        "# all values in volts",
    ],
)
def test_a_titles_unit_that_is_not_applied_is_refused(read, title):
    with pytest.raises(WrenchToolsError, match="--units"):
        read(f"{title}\nt,{SIX}\n0,{ONES}\n")
    close(read(f"{title}\nt,{SIX}\n0,{ONES}\n", units="kgf").wrenches.force, [[9.80665] * 3])


def test_whole_times_under_a_title_with_another_unit_are_refused(read):
    text = f"Sample time (ms): 10\nt,{SIX}\n0,{ONES}\n10,{ONES}\n"
    with pytest.raises(WrenchToolsError, match="--units ms"):
        read(text)
    close(read(text, units="ms").times, [0, 0.01])
    close(read(text.replace("\n10,", "\n0.01,")).times, [0, 0.01])


@pytest.mark.parametrize(
    "title", ["Sample time (ms): 10", "Integration time [ms],2", "Tool length (mm) = 120.5"]
)
def test_the_unit_of_a_setting_in_the_title_is_not_applied(read, title):
    recording = read(f"{title}\nt,{SIX},x,y,z,qx,qy,qz,qw\n2,{ONES},0,0,1,0,0,0,1\n")
    in_base = process(recording, {"target_frames": ["base"]})["base"]
    assert in_base.stamp.tolist() == [2 * 10**9]
    close(in_base.wrench.torque, [[0, 2, 1]])
    assert not recording.notes


@pytest.mark.parametrize(
    ("title", "metres"),
    [
        ("Position (in)", 0.0254),
        ("Position: in", 0.0254),
        ("Units: lbf, lbf-in, in", 0.0254),
        ("Units: in; lbf; lbf in", 0.0254),
        ("Units: lbf lbf-in in", 0.0254),
        ("Units: N, Nm, ft", 0.3048),
        ("All values in N, Nm and ft.", 0.3048),
        ("Units: lbf, lbf in", 1),
        ("Units: lbf, ft lbf", 1),
        ("Units: in N and Nm", 1),
        ("Units: N, Nm, ft/s", 1),
        ("Unit plugged in", 1),
        ("Units of the FT sensor: N, Nm", 1),
    ],
)
def test_inches_and_feet_are_told_from_words(read, title, metres):
    recording = read(f"{title}\nt,{SIX},x,y,z,qx,qy,qz,qw\n0,1,0,0,0,0,0,0,0,1,0,0,0,1\n")
    wrench = process(recording, {"target_frames": ["base"]})["base"].wrench
    close(wrench.torque[0, 1] / wrench.force[0, 0], metres)


@pytest.mark.parametrize(
    ("title", "comment", "words"),
    [
        ("", "# Units: lbf, lbf-in", "line 4 gives the force in lbf, .* --units 'lbf'$"),
        ("", "% time in ms", "rows above it are in s"),
        ("", "# Force in kg", "'kg'"),
        ("", "# Force unit: stone", "'stone'"),
        ("Units: kN, Nm", "# Units: N, Nm", "rows above it are in kN"),
    ],
)
def test_a_unit_below_the_first_row_is_refused(read, title, comment, words):
    text = f"{title}\nt,{SIX}\n0,{ONES}\n{comment}\n"
    with pytest.raises(WrenchToolsError, match=words):
        read(text)
    assert not read(text, units="lbf lbf*in ms").notes


@pytest.mark.parametrize("comment", ["# Units: N, Nm, mm", "# stopped after 20 ms, at 3 kN"])
def test_a_comment_below_the_rows_that_changes_nothing_gets_no_note(read, comment):
    assert not read(f"t,{SIX}\n0,{ONES}\n{comment}\n").notes


def test_a_force_in_pounds_casts_doubt_on_the_torque(read):
    text, config = f"Force unit: lbf\nt,{SIX}\n0,{ONES}\n", {"target_frames": ["sensor"]}
    with pytest.raises(WrenchToolsError, match="the torque has no unit"):
        process(read(text), config)
    assert "the torque has no unit" in process(read(text, units="lbf"), config).warnings[0]


@pytest.mark.parametrize(
    ("name", "first", "second"),
    [
        ("time [msec]", "1000", "1250"),
        ("Zeit (ms)", "1000", "1250"),
        ("elapsed_us", "0", "250000"),
        ("time_nsec", "0", "250000000"),
        ("Time", "23:59:59.9", "00:00:00.15"),
        ("Time", "59:59.9", "00:00.15"),
        ("Time", "11:59:59.9 PM", "12:00:00.15 AM"),
        ("timestamp", "2025-03-04 10:00:00+01:00", "2025-03-04T09:00:00.25Z"),
        ("t", "2025-10-26 02:59:59.75 CEST", "2025-10-26 02:00:00 CET"),
        ("t", "2025-03-04 10:00:00 UTC+01:00", "2025-03-04 09:00:00.25 UTC"),
        ("t", "23:59:59.75 EST", "00:00:00 EST"),
        ("t", "00:59:59.75 CET", "01:00:00 CET"),
        ("Date", "31.01.2025 23:59:59.75", "01.02.2025 00:00:00"),
        ("datetime", "1/31/2025 23:59:59.75", "2/1/2025 00:00:00"),
        ("t", "1700000000000", "1700000000250"),
        ("t", "1700000000000000", "1700000000250000"),
        ("t", "1.7e18", "1700000000250000000"),
        ("t", "1700000000.000000001", "1700000000.250000001"),
    ],
)
def test_the_time_between_two_rows(read, name, first, second):
    recording = read(f"{name},{SIX}\n{first},{ONES}\n{second},{ONES}\n")
    close(np.diff(recording.times), [0.25], 1e-6)


@pytest.mark.parametrize("name", ["dt [ms]", "speed_m_s", "sample"])
def test_other_columns_are_no_time_and_a_rate_gives_one(read, name):
    text = f"{name},{SIX}\n1,{ONES}\n2,{ONES}\n"
    assert not read(text).sources[0].has_times
    assert "--rate HZ" in read(text).notes[0]
    close(read(text, rate=50).times, [0, 0.02])


@pytest.mark.parametrize(
    ("text", "flags", "words"),
    [
        (
            f"t,{SIX}\n1/2/2025 23:59:59,{ONES}\n1/3/2025 0:00:00,{ONES}",
            {},
            "line 3.*no clear time",
        ),
        (f"t;{SIX.replace(',', ';')}\n0;1,500;1;1;1;1;1\n1;12;1;1;1;1;1", {}, "line 2.*thousands"),
        (f"t,{SIX}\n1:59:59 CDT,{ONES}\n1:00:00 CST,{ONES}", {}, "line 3: the time zone changes"),
        (f"t,{SIX}\n1700000000000,{ONES}\n1700001000000,{ONES}", {}, "--time-unit"),
        (f"t,{SIX}\n0,{ONES}", {"angles": "zyz"}, "moving-zyz"),
        (f"t,{SIX}\n0,{ONES}", {"angles": "fixed-xyy"}, "moving-zyz"),
        (f"x,y,z,A,B,C,{SIX}\n{ONES},{ONES}", {}, "--angles moving-zyx"),
        (f"t,{SIX}\n10:30,{ONES}", {}, "no clear time"),
        (f"t,{SIX}\n3823927200,{ONES}", {}, "--time-unit s for LabVIEW"),
        (f"Force units: stone\nt,{SIX}\n0,{ONES}", {}, "'stone' as the unit of force"),
        (f"t,fx [N],fy [kN],fz,tx,ty,tz\n0,{ONES}", {}, "fz has no unit"),
        (f"t,{SIX},rx [deg],ry,rz\n0,{ONES},1,2,3", {}, "rotation vector or three angles"),
        (f"t,{SIX}\n0,{ONES}", {"columns": "tt=t"}, "no column 'tt'"),
        (f"t,{SIX}\n0,{ONES}", {"units": "mm m"}, "more than one unit of length"),
        (f"t,{SIX}\n0,{ONES}", {"rate": 0}, "it is in Hz"),
    ],
)
def test_a_doubt_is_refused_with_the_way_on(read, text, flags, words):
    with pytest.raises(WrenchToolsError, match=words):
        read(text, **flags)


def test_a_long_line_after_good_rows_is_refused(read):
    with pytest.raises(WrenchToolsError, match="line 202 is longer than 1,000,000"):
        read(f"t,{SIX}\n" + f"0,{ONES}\n" * 200 + "1," * 600_000)


def test_a_date_that_can_be_read_in_two_ways_gets_a_note(read):
    assert "as 3 April" in read(f"t,{SIX}\n04/03/2025 10:00:00,{ONES}\n").notes[0]
    for date in "04.03.2025", "14/03/2025", "03/14/2025", "03/03/2025":
        assert not read(f"t,{SIX}\n{date} 10:00:00,{ONES}\n").notes


@pytest.mark.parametrize("head", ["t fx fy fz tx ty tz", "t\tfx\tfy\tfz\ttx\tty\ttz"])
@pytest.mark.parametrize("row", ["0 1 2 3\t4 5 6", "0\t1 2\t3\t4\t5\t6", "0 \t 1  2 3 4 5\t6\t"])
def test_tabs_mixed_with_spaces(read, head, row):
    wrenches = read(f"{head}\n{row}\n" + "0\t1\t2\t3\t4\t5\t6\n" * 2).wrenches
    close(wrenches.as_vector("force_torque"), [range(1, 7)] * 3)


def test_a_zone_with_several_meanings_is_named(read):
    assert "time zone IST" in read(f"t,{SIX}\n2025-03-04 10:00:00 IST,{ONES}\n").notes[0]


@pytest.mark.parametrize(
    ("first", "step", "start"),
    [
        (45720.5, 1, 1741089600),
        (45720.5, 60, 1741089600),
        (739680.5, 0.1, 1741089600),
        (0.5, 1, 43200),
    ],
)
def test_serial_dates_are_asked_about_and_read_as_days(read, first, step, start):
    text = f"t,{SIX}\n" + "".join(f"{first + k * step / 86400},{ONES}\n" for k in range(4))
    with pytest.raises(WrenchToolsError, match="--units days"):
        read(text)
    assert not read(text, time_unit="s").notes
    close(read(text, units="days").times - start, np.arange(4) * step, 1e-4)


@pytest.mark.parametrize("step", [1e-4, 1e-3, 0.01, 1])
def test_seconds_since_midnight_are_not_taken_for_days(read, step):
    rows = "".join(f"{45720.5 + k * step},{ONES}\n" for k in range(4))
    assert not read(f"t,{SIX}\n{rows}").notes


@pytest.mark.parametrize(
    ("name", "first", "second"),
    [
        ("Date", "2025-03-04", "2025-03-06"),
        ("Date", "2025-03-04 00:00:00", "2025-03-06 00:00:00"),
        ("Date", "45720", "45722"),
        ("Datum", "04.03.2025", "06.03.2025"),
    ],
)
def test_a_column_of_dates_belongs_to_the_time_of_day(read, name, first, second):
    rows = f"{first},12:00:00,{ONES}\n,12:00:00.5,{ONES}\n{second},12:00:01,{ONES}\n"
    close(read(f"{name},Time,{SIX}\n{rows}").times - 1741089600, [0, 0.5, 2 * 86400 + 1])


def test_a_row_of_totals_is_no_sample(read):
    recording = read(f"name,{SIX}\na,{ONES}\nTotal,{ONES}\n")
    assert len(recording) == 1
    assert "line 3 is left out" in recording.notes[0]


def test_a_renamed_column_keeps_its_unit(read):
    text = f"Uhr [ms],Kraft 1 [kN],b,c,tx,ty,tz\n500,{ONES}\n"
    for columns in (["uhr=t", "Kraft 1=fx", "b=fy", "4=fz"], "t fx fy fz tx ty tz"):
        recording = read(text, columns=columns)
        close([*recording.times, *recording.wrenches.force[0]], [0.5, 1000, 1000, 1000])


TURN = Rotation.from_rotvec([0.3, -0.5, 1.1])


@pytest.mark.parametrize(
    ("names", "values"),
    [
        ("rx,ry,rz", TURN.as_rotvec()),
        ("rotvec_x [deg],rotvec_y,rotvec_z", TURN.as_rotvec(degrees=True)),
        ("Yaw (°),Pitch (°),Roll (°)", TURN.as_euler("ZYX", degrees=True)),
        ("tcp_roll,tcp_pitch,tcp_yaw", TURN.as_euler("xyz")),
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
def test_each_spelling_of_a_rotation(read, names, values, encoding):
    text = f"t,{SIX},{names},x,y,z\n0,{ONES},{','.join(map(str, values))},0,0,0\n"
    text = text.replace(",x,y,z", ",tcp_x,tcp_y,tcp_z") if "tcp" in names else text
    close(force_in_base(read(text, encoding)), [TURN.apply([1, 1, 1])])


@pytest.mark.parametrize(
    ("names", "order", "turns"),
    [
        ("A,B,C", "moving-zyx", [("z", 10), ("y", 20), ("x", 30)]),
        ("A,B,C", "fixed-zyx", [("x", 30), ("y", 20), ("z", 10)]),
        ("rx,ry,rz", "moving-zyz", [("z", 10), ("y", 20), ("z", 30)]),
        ("rx,ry,rz", "moving-zyx", [("z", 30), ("y", 20), ("x", 10)]),
        ("roll,pitch,yaw", "moving-xyz", [("x", 10), ("y", 20), ("z", 30)]),
    ],
)
def test_angles_in_a_stated_order(read, names, order, turns):
    a, b, c = (Rotation.from_euler(*turn, degrees=True).as_matrix() for turn in turns)
    text = f"t,{SIX},{names},x,y,z\n0,{ONES},10,20,30,0,0,0\n"
    close(force_in_base(read(text, units="deg", angles=order)), [a @ b @ c @ [1, 1, 1]])


@pytest.mark.parametrize("times", [[0, 0, 0, 1, 1, 1, 2, 2], [5] * 8])
def test_rows_that_share_a_time_keep_their_own_poses(read, times):
    turns = Rotation.from_rotvec(np.outer(np.arange(8), [0, 0, 0.1]))
    rows = [f"{t},{ONES},0,0,0,0,0,{k / 10}" for k, t in enumerate(times)]
    recording = read("\n".join([f"t,{SIX},x,y,z,roll,pitch,yaw", *rows]))
    close(force_in_base(recording), turns.apply([1, 1, 1]))
    assert len(recording.notes) == 1


def test_rostopic_echo_has_its_stamps_in_nanoseconds(read):
    six = ",".join(f"field.wrench.{part}.{axis}" for part in ("force", "torque") for axis in "xyz")
    head = f"%time,field.header.seq,field.header.stamp,field.header.frame_id,{six}\n"
    close(read(f"{head}9000000000,1,8500000000,ft,{ONES}\n").times, [8.5])
    unstamped = read(f"{head}9000000000,1,0,ft,{ONES}\n")
    close(unstamped.times, [9])
    assert "read as the output of rostopic echo -p" in unstamped.notes[0]


def test_a_net_ft_log_keeps_the_gap_of_a_lost_packet(read):
    head = 'RDT Sample Rate: 500\n"PLEASE NOTE: a remark."\nForce Units: lbf\n'
    head += "Counts per Unit Force: 10.0\nTorque Units: lbf-in\nCounts per Unit Torque: 100.0\n"
    head += "Status (hex), RDT Sequence, F/T Sequence, Fx, Fy, Fz, Tx, Ty, Tz, Time\n"
    text = head + "".join(f"0x0,{k},9,{ONES},Tue Jan 02 09:00:00 EST 2024\n" for k in (4, 5, 7))
    for each in text, text.replace(",", "\t"):
        close(read(each).times, [0, 0.002, 0.006])
    assert "it holds counts" in read(text[text.index("Status") :]).notes[1]
    for recording in read(text), read(text, columns="- - - fx fy fz tx ty tz -"):
        close(recording.wrenches.as_vector("force_torque")[0], [LBF / 10] * 3 + [LBF_IN / 100] * 3)


@pytest.mark.parametrize(
    "edges",
    [
        [("base", "sensor"), ("base", "cam/link"), ("sensor", "wrench_transformer/tip")],
        [("world", "left/base"), ("left/base", "left/arm"), ("left/arm", "left/tool/tip")],
        [("cell/rack", "base"), ("base", "sensor")],
    ],
)
def test_frames_with_slashes_are_told_apart(edges):
    paths = {"/".join(edge): edge for edge in edges}
    assert parents_and_children(paths, (), notes := []) == paths
    assert not notes


def test_a_file_that_is_no_text_is_named_as_what_it_is(tmp_path):
    savemat(tmp_path / "a.mat", {"fx": [1.0]})
    (tmp_path / "a.gz").write_bytes(gzip.compress(b"t,fx"))
    for name, inside in ("a.xlsx", "[Content_Types].xml"), ("a.zip", "a.csv"):
        with zipfile.ZipFile(tmp_path / name, "w") as archive:
            archive.writestr(inside, "")
    kinds = {"mat": "MATLAB file", "gz": "archive", "xlsx": "workbook", "zip": "archive"}
    for suffix, kind in kinds.items():
        with pytest.raises(WrenchToolsError, match=f"{kind}, not a text table"):
            read_recording(tmp_path / f"a.{suffix}")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_yaml_in_any_usual_encoding(tmp_path, encoding):
    (tmp_path / "a.yaml").write_text("# N·m\nframe: Größe\n", encoding)
    assert read_yaml(tmp_path / "a.yaml") == {"frame": "Größe"}


def stream_of(stamps, values):
    return Stream(1, [Track(np.asarray(stamps), np.reshape(values, (-1, 1)))])


@pytest.mark.parametrize("length", [BLOCK - 1, BLOCK, BLOCK + 1])
def test_a_run_may_end_anywhere_in_a_block(length):
    stamps = np.tile(np.arange(length) * 10**6, 2)
    assert stream_of(stamps, stamps).runs() == [range(length), range(length, 2 * length)]


def test_blocks_give_the_same_order_and_repeats_as_the_whole():
    rows = np.arange(3 * BLOCK)
    rows[[BLOCK - 1, BLOCK]] = BLOCK, BLOCK - 1
    stream = stream_of(rows * 10**6, rows // 7 * 1e-3)
    kept = [block.without_holds(1).stamps for block in stream.in_order(range(len(rows)))]
    assert np.concatenate(kept).tolist() == list(range(0, len(rows) * 10**6, 7 * 10**6))


def test_shared_stamps_are_spread_across_blocks():
    rows = np.arange(50_000)
    spread = stream_of(rows // 1000 * 10**9, rows).with_spread_stamps()
    assert np.array_equal(spread[:].stamps, rows * 10**6)


@pytest.mark.parametrize("padding", range(3))
def test_a_long_table_in_utf_8_is_read_wherever_its_characters_fall(tmp_path, padding):
    remarks = ("# " + "\N{MINUS SIGN}" * 1000 + "\n") * 400
    text = "fx,fy,fz,tx,ty,tz\n\N{MINUS SIGN}1.5,0,0,0,0,0\n#" + " " * padding + "\n" + remarks
    (tmp_path / "long.csv").write_text(text, "utf-8")
    assert read_recording(tmp_path / "long.csv").wrenches.force[0, 0] == -1.5
