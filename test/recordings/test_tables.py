"""One set of poses, saved in the ways that people and tools save it."""

import re

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from support import close
from support.simulated import GRAVITY, Tool, at_rest, save, save_posed, swing
from support.verbs import json_of, refusal_of
from wrench_tools import Robot, demo

RNG = np.random.default_rng(0)
TOOL = Tool.random(RNG)
WRENCHES, R, P = at_rest(RNG, TOOL, 12)
XYZW, DOWN = Rotation.from_matrix(R).as_quat(), GRAVITY @ R
TIMES = 1_700_000_000 + np.arange(12.0)


@pytest.fixture
def clean(tmp_path):
    return save_posed(tmp_path / "clean.csv", WRENCHES, R, P, TIMES)


def payload_of(*words):
    found = json_of("calibrate", *words)
    return [found["mass"], *found["com"], *found["bias"]["force"], *found["bias"]["torque"]]


def written(clean, text, name="other.csv"):
    clean.with_name(name).write_bytes(text.encode())
    return clean.with_name(name)


def joined(*cells, by=","):
    return by.join(str(each) for cell in cells for each in np.ravel(cell))


@pytest.mark.parametrize(
    "change",
    [
        lambda text: text.replace(",", ";").replace(".", ","),
        lambda text: text.replace(",", "\t").upper(),
        lambda text: text.replace(",", "   "),
        lambda text: text.replace(",", ", "),
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\n\n,,,\n"),
        lambda text: "Tool 3, cell 2, 25.12.2026\n\n" + text,
        lambda text: "# " + text,
        lambda text: text + text.partition("\n")[0],
        lambda text: re.sub(r"[^,\n]+", lambda m: f'"{m[0].replace(".", ",")}"', text),
        lambda text: text.replace("fx,fy,fz,tx,ty", "Fx [N],Force Y (N),fz_N,Mx [N·m],torque.y"),
        lambda text: re.sub(r"(?m)^(?=.)", "a note,", text),
    ],
    ids=[
        "decimal commas", "tabs and capitals", "spaces", "padded", "Windows", "blank rows", "title",
        "commented header", "repeated header", "quoted commas", "units", "a column of text",
    ],
)  # fmt: skip
def test_a_table_as_people_save_it(clean, change):
    close(payload_of(written(clean, change(clean.read_text()))), payload_of(clean))


def test_units_in_the_header_are_converted(clean):
    header = "fx[kN] fy[kN] fz[kN] tx[Nmm] ty[Nmm] tz[Nmm] qx qy qz qw"
    other = save(clean.with_name("a.csv"), header, WRENCHES * np.repeat([1e-3, 1e3], 3), XYZW)
    close(payload_of(other), payload_of(clean))
    assert "names its units" in refusal_of("calibrate", other, "--force-unit lbf")
    close(
        json_of("calibrate", other, "--force-unit kN")["mass"], json_of("calibrate", clean)["mass"]
    )


def test_a_row_of_units_below_the_header_is_obeyed(clean):
    header, _, rows = clean.read_text().partition("\n")
    units = ["[kN]" if name[0] == "f" else "" for name in header.split(",")]
    in_kilonewtons = written(clean, f"{header}\n{','.join(units)}\n{rows}")
    renamed = written(clean, re.sub(r"\b(f[xyz])\b", r"\1 [kN]", header) + "\n" + rows, "b.csv")
    assert json_of("doctor", in_kilonewtons) == json_of("doctor", renamed)
    assert json_of("doctor", in_kilonewtons) != json_of("doctor", clean)


def test_a_spreadsheets_error_is_no_comment(clean):
    lines = clean.read_text().splitlines()
    lines[3] = "#N/A," + lines[3].partition(",")[2]
    assert "line 4" in refusal_of("calibrate", written(clean, "\n".join(lines)))


def test_a_bare_table_needs_its_columns_named(clean):
    bare = written(clean, clean.read_text().partition("\n")[2])
    assert "--columns" in refusal_of("calibrate", bare)
    close(payload_of(bare, "--columns fx fy fz tx ty tz - - - qx qy qz qw t"), payload_of(clean))


def test_force_torque_tools_measurements_are_negated(clean):
    head = "% gravity , f/t measurements all expressed in F/T sensor frame\n"
    head += "% [gx, gy, gz, fx, fy, fz, tx, ty, tz]\n"
    rows = "\n".join(joined(g, -w, by=" ") for g, w in zip(DOWN, WRENCHES, strict=True))
    close(payload_of(written(clean, head + rows, "ft_calib_meas.txt")), payload_of(clean))


def test_ros2_topic_echo(clean):
    wrenches = "\n".join(joined(100 + k, 5, "ft", WRENCHES[k]) for k in range(12))
    poses = "\n".join(joined(100 + k, 5, "base_link", P[k], XYZW[k]) for k in range(12))
    files = written(clean, wrenches), written(clean, poses, "poses.csv")
    close(payload_of(*files), payload_of(clean))
    assert json_of("calibrate", *files)["frame"] == "ft"


def test_plotjuggler_with_two_wrench_topics(clean):
    six = [f"wrench/{part}/{axis}" for part in ("force", "torque") for axis in "xyz"]
    pose = [f"translation/{axis}" for axis in "xyz"] + [f"rotation/{axis}" for axis in "xyzw"]
    names = [f"/{topic}/{each}" for topic in ("ft", "other") for each in six]
    lines = [joined("__time", names, [f"/tf/base/tool/{each}" for each in pose])]
    for k, time in enumerate(TIMES):
        lines += [joined(time + step, [""] * 12, P[k], XYZW[k]) for step in (-0.01, 0.01)]
        lines += [joined(time, WRENCHES[k], [""] * 13), joined(time, [""] * 6, [0] * 6, [""] * 7)]
    file = written(clean, "\n".join(lines))
    assert "'/ft', '/other'. Choose one with --topic" in refusal_of("calibrate", file)
    assert "--frame" in refusal_of("calibrate", file, "--topic /ft")
    close(payload_of(file, "--topic /ft --frame tool"), payload_of(clean))


@pytest.mark.parametrize("style", ["columns", "degrees", "echo"])
def test_joint_positions_with_a_urdf(tmp_path, style):
    robot, q = Robot.from_file(demo.URDF), np.random.default_rng(1).uniform(-2, 2, (12, 6))
    poses = [robot.pose(row, "sensor") for row in q]
    path = np.array([pose.rotation for pose in poses]), np.array([pose.position for pose in poses])
    files = [
        save(tmp_path / "w.csv", "t fx fy fz tx ty tz", TIMES, TOOL.reading(lambda _: path, TIMES))
    ]
    if style == "echo":
        rows = (
            joined(int(t), 0, "", robot.joints, row, 0 * row)
            for t, row in zip(TIMES, q, strict=True)
        )
        files.append(written(files[0], "\n".join(rows)))
    else:
        unit, values = ("[deg]", np.degrees(q)) if style == "degrees" else ("", q)
        header = " ".join(["t", *(name + unit for name in robot.joints)])
        files.append(save(tmp_path / "q.csv", header, TIMES, values))
    found = payload_of(*files, "--frame sensor --urdf", demo.URDF)
    close(found, [TOOL.mass, *TOOL.com, *TOOL.bias], 1e-6)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda rows: rows[3].__setitem__(1, "oops"), "line 4: fy is 'oops'"),
        (lambda rows: rows[3].__setitem__(1, ""), "line 4: fy is empty"),
        (lambda rows: rows[3].__setitem__(1, "1,5"), "line 4 has 15 cells"),
        (lambda rows: rows[3].__setitem__(1, '"1,234"'), "line 4.*thousands"),
        (lambda rows: rows[5].pop(), "line 6 has 13 cells"),
        (lambda rows: rows[2].__setitem__(12, "7"), "line 3: qx…qw are no rotation"),
        (lambda rows: rows[0].__setitem__(0, "fx [oz]"), "the unit 'oz'"),
        (lambda rows: rows[0].__setitem__(0, "what"), "lacks the column 'fx'"),
        (lambda rows: rows[0].__setitem__(6, "force_x"), "mean the same"),
        (lambda rows: rows.__delitem__(slice(1, None)), "no rows"),
        (lambda rows: rows.clear(), "no table"),
    ],
)
def test_a_bad_table_is_refused_with_its_cause_and_line(clean, change, words):
    rows = [line.split(",") for line in clean.read_text().splitlines()]
    change(rows)
    assert re.search(words, refusal_of("calibrate", written(clean, "\n".join(map(",".join, rows)))))


def test_a_pose_that_the_logger_repeats_does_not_shrink_the_inertia(tmp_path):
    times, path = np.arange(0, 12, 0.002), swing(np.random.default_rng(1), 1.0)
    wrenches, (R, p) = TOOL.reading(path, times), path(times)
    latest = np.arange(len(times)) // 5 * 5
    found = [
        json_of("calibrate", save_posed(tmp_path / "a.csv", wrenches, R[rows], p[rows], times))
        for rows in (slice(None), latest)
    ]
    fresh, held = (list(each["inertia"].values()) for each in found)
    close(held, fresh, 0.03 * max(fresh))
