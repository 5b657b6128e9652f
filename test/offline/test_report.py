"""`report`, read as a colleague would read it."""

import json
import re
from dataclasses import replace
from datetime import date
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import yaml
from bs4 import BeautifulSoup

from support import DATA, ROOT, close, manual, require, verbs
from support.simulated import Tool, at_rest, rewritten, save_posed, tour
from support.verbs import json_of, refusal_of
from wrench_tools import Payload, Wrench, process, read_recording
from wrench_tools.offline import replay
from wrench_tools.plots import figures
from wrench_tools.report.events import Stretches
from wrench_tools.report.traces import Traces

RNG = np.random.default_rng(16)
TOOL, PATH = Tool.random(RNG), tour(RNG, 8)
TIMES = np.arange(0, 15, 0.02)
PUSH = np.outer((TIMES > 4.11) & (TIMES < 4.31), [12.0, 0, 5, 0, 0, 0])  # 13 N


@pytest.fixture
def panels(monkeypatch):
    """The plotted values, by the title of their axis. Each title has a list."""
    found = {}

    def over_time(_times, drawn, *_):
        for title, _, values in drawn:
            found.setdefault(title, []).append(values)
        return b""

    monkeypatch.setattr(figures, "over_time", over_time)
    monkeypatch.setattr(figures, "residuals", lambda *_: b"")
    monkeypatch.setattr(figures, "directions", lambda *_: b"")
    return found


@pytest.fixture
def payload(tmp_path):
    bias = Wrench.from_vector(TOOL.bias, "force_torque")
    Payload("sensor", TOOL.mass, TOOL.com, bias).save(file := tmp_path / "tool.yaml")
    return file


def pushed(folder, extra=PUSH, factors=1, **convention):
    """The tool's load is that at rest, so the contact is `extra` and nothing else."""
    R, p = PATH(TIMES)
    wrenches = TOOL.reading(lambda _: (R, p), 0 * TIMES) + extra
    wrenches += np.random.default_rng(0).normal(0, [0.005] * 3 + [0.0005] * 3, wrenches.shape)
    recorded = factors * rewritten(wrenches, R, p, **convention)
    return save_posed(folder / "run.csv", recorded, R, p, TIMES)


def config(folder, node="/**", **parameters):
    (file := folder / "cell.yaml").write_text(yaml.dump({node: {"ros__parameters": parameters}}))
    return file


def report(folder, *words):
    """Return the summary's lines by their names, and the page."""
    json_of("report", *words, "-o", folder / "page.html")
    page = BeautifulSoup((folder / "page.html").read_text("utf-8"), "html.parser")
    assert page.h2.text == "Summary"
    summary = {}
    for line in page.dl("dd"):
        summary.setdefault(line.find_previous("dt").text, []).append(line.text)
    return {name: " ".join(lines) for name, lines in summary.items()}, page


def first_number(text):
    return float(re.search(r"[\d.]+", text)[0])


@pytest.mark.parametrize(
    "driver",
    [{}, {"sign": "by_robot", "axes": "base", "about": "base"}, {"factors": [-1, 1, 1, 1, 1, 1]}],
    ids=["plain", "in the base", "fx negated"],
)
def test_the_contact_follows_the_doctors_verdict(tmp_path, panels, driver):
    summary, _ = report(tmp_path, pushed(tmp_path, **driver))
    close(panels["force (N)"][0][:, :3], PUSH[:, :3], 0.1)
    close(panels["torque (N·m)"][0][:, :3], PUSH[:, 3:], 0.02)
    assert summary["Peak contact"].startswith("13.0 N at 4.")
    close(first_number(summary["Payload"]), TOOL.mass, 0.005)
    assert summary["Recorded"] == "750 wrenches in the frame 'sensor', over 15.0 s at 50.0 Hz."
    version = re.search("<version>(.*)<", (Path(__file__).parents[2] / "package.xml").read_text())
    day, writer = summary["Written"].split(" by ")
    assert abs((date.fromisoformat(day) - date.today()).days) <= 1
    assert writer == f"wrench_tools {version[1]}"


def test_a_parameter_file_gives_touches_drift_and_the_warnings_of_process(
    tmp_path, panels, payload, monkeypatch
):
    monkeypatch.setattr(replay, "_MOST_MESSAGES", 70)  # a batch ends within the touch
    extra = PUSH + np.outer(TIMES, [0, 0.05, 0, 0, 0, 0])
    extra[100] = np.nan
    run = pushed(tmp_path, extra)
    outputs = {"soft": {"axes": "base", "dead_band": [5.0, 1.0]}}
    given = {"touch": {"force": 5.0}, "drift": {"rate": 0.2}, "outputs": outputs}
    cell = config(tmp_path, payload_file=str(payload), **given)
    summary, page = report(tmp_path, run, "--config", cell)
    assert summary["Touches"] == "1, the first at 4.120 s."
    assert summary["Peak contact"].startswith("At least 13.0 N")  # one sample is NaN
    close(panels["force (N)"][2][-1], [0, 0.7, 0], 0.06)  # after the contact and its close-up
    notes = process(read_recording(run), cell).notes
    shown = [each.text for each in page.find("h2", string="Warnings").find_next("ul")("li")]
    assert notes
    assert [each.rstrip(".").lower() for each in shown] == [n.rstrip(".").lower() for n in notes]


@pytest.mark.usefixtures("panels")
def test_the_payload_flag_replaces_a_file_that_is_not_here(tmp_path, payload):
    cell = config(tmp_path, "wrench_transformer", target_frames=["base"], payload_file="gone.yaml")
    words = pushed(tmp_path, sign="by_robot"), "--config", cell
    assert "gone.yaml" in refusal_of("report", *words, "-o", tmp_path / "page.html")
    summary, _ = report(tmp_path, *words, "--payload", payload)
    assert summary["Payload"].endswith("from tool.yaml.")
    assert "Check input.sign" in summary["What to do next"]
    for each in (cell, payload):
        assert "would overwrite" in refusal_of("report", *words, "--payload", payload, "-o", each)


@pytest.mark.usefixtures("panels")
def test_the_tools_weight_is_never_called_a_contact(tmp_path):
    cell = config(tmp_path, target_frames=["base"])
    summary, _ = report(tmp_path, pushed(tmp_path), "--config", cell)
    assert summary["Peak contact"].startswith("Not known")
    assert "--payload" in summary["What to do next"]


@pytest.mark.usefixtures("panels")
def test_a_fitted_drift_is_told_beside_the_peak(tmp_path):
    drift = np.outer(TIMES, [0, 0, 0.1, 0, 0, 0])
    summary, _ = report(tmp_path, pushed(tmp_path, drift))  # eight poses cannot prove a drift
    assert "more than noise" in summary["What to do next"]
    wrenches, R, p = at_rest(np.random.default_rng(1), TOOL, 24)
    wrenches[:, 2] += np.linspace(0, 4, 24)
    summary, _ = report(tmp_path, save_posed(tmp_path / "rests.csv", wrenches, R, p))
    assert summary["Drift"].startswith("The bias drifts during the tour: fz by")
    close(first_number(summary["Drift"]), 4, 0.1)
    assert "need not be a real contact" in summary["Peak contact"]


@pytest.mark.usefixtures("panels")
def test_the_payload_of_another_tool_is_pointed_out(tmp_path, payload):
    run = pushed(tmp_path, sign="by_robot")
    summary, _ = report(tmp_path, run, "--payload", payload)
    assert summary["Peak contact"].startswith("13.0 N")  # under the doctor's sign
    assert "the doctor weighs" not in summary["What to do next"]
    Payload("sensor", 2 * TOOL.mass, TOOL.com).save(payload)
    assert "the doctor weighs" in report(tmp_path, run, "--payload", payload)[0]["What to do next"]


def test_skredes_push_peaks_at_the_known_force(tmp_path):
    require("matplotlib", "data")
    json_of("calibrate", *DATA.glob("skrede/0-*"), "-o", tool := tmp_path / "<i>.yaml")
    summary, page = report(tmp_path, *DATA.glob("skrede/3-*"), "--time-unit us --payload", tool)
    assert summary["Peak contact"].startswith("24.7 N at 1.455 s")
    assert page.find("img", alt="the measured contact")["src"].startswith("data:image/png")
    assert summary["Payload"].endswith("from <i>.yaml.")
    assert not page(["i", "script", "link"])
    assert "Warnings" not in summary  # although a few samples at the two ends have no pose
    assert "tf_timeout" not in page.text


@pytest.mark.usefixtures("panels")
def test_the_summary_in_the_manual_is_real(tmp_path):
    require("data")
    json_of("calibrate", *DATA.glob("skrede/0-*"), "-o", tool := tmp_path / "tool.yaml")
    summary, _ = report(tmp_path, *DATA.glob("skrede/3-*"), "--time-unit us --payload", tool)
    del summary["Written"]
    (shown,) = manual.examples(ROOT / "docs" / "recordings.md", "text summary")
    assert shown.split() == " ".join(f"{name} {words}" for name, words in summary.items()).split()


def test_joints_alone_give_an_estimate_and_the_arm(tmp_path, panels):
    require("data")
    folder, joint = DATA / "panda_excitation", "panda_joint7"
    rows = (folder / "joints.csv").read_text().splitlines()[:600]
    (tmp_path / "joints.csv").write_text("\n".join(rows))
    inertia = {"ixx": 0.01, "iyy": 0.01, "izz": 0.01, "ixy": 0, "ixz": 0, "iyz": 0}
    body = {"mass": 0.75, "com": [0, 0, 0.06], "inertia": inertia}
    (arm := tmp_path / "arm.yaml").write_text(yaml.dump({"schema": 1, "joints": {joint: body}}))
    cell = config(tmp_path, "wrench_statics", arm_file=str(arm), estimate={"link": "panda_link8"})
    urdf = folder / "panda.urdf"
    summary, page = report(tmp_path, tmp_path / "joints.csv", "--urdf", urdf, "--config", cell)
    done = process(read_recording(tmp_path / "joints.csv", urdf=urdf), cell)
    peak = np.linalg.norm(done["estimated"].wrench.force, axis=1).max()
    close(first_number(summary["Peak contact"]), peak, 0.051)
    assert summary["Recorded"].startswith("599 joint states")
    assert page.find("td", string=joint).find_next("td").text == "0.750"
    assert panels["estimated (N·m)"][0].shape == (599, 7)


def test_a_long_curve_is_bounded_and_keeps_a_peak_of_one_sample():
    traces = Traces()
    for rows in np.arange(1_000_000).reshape(100, -1):
        traces.advance(SimpleNamespace(places=rows / 1000, stamps=rows))
        traces.add("curve", "x", (7.0 * (rows == 777_777) - (rows == 3))[:, None])
    assert len(traces["curve"]) == len(traces["places"]) <= 8000
    assert (traces["curve"].min(), traces["curve"].max()) == (-1, 7)
    close(traces["places"][traces["curve"].argmax(), 0], 777.777, 0.3)


def test_all_touches_are_counted_and_the_first_are_kept():
    touches, flags = Stretches(), np.tile([0, 1, np.nan, 1], 100)
    for rows in np.array_split(np.arange(400), 37):
        touches.add(rows, flags[rows], rows, {})
    assert (touches.count, len(touches.first)) == (100, 50)
    assert [(t.start, t.end, t.force.size) for t in touches.first[-2:]] == [
        (193, 195, 195),
        (197, 199, 199),
    ]


def bag_with_tool_state(folder, *, tare=None, drift=None, part=0.0, new_mass=0.0, resting=False):
    """The node ran with the right payload. A part sits at the tool's centre of mass.

    A tool with `new_mass` takes the first one's place after a second.
    """
    from support.bags import START, Recorder

    R, p = PATH(TIMES * (not resting))
    loaded = replace(TOOL, mass=TOOL.mass + part)
    wrenches = loaded.reading(lambda _: (R, p), 0 * TIMES)
    if new_mass:
        new_tool = replace(TOOL, mass=new_mass)
        wrenches[TIMES >= 1] = new_tool.reading(lambda _: (R, p), 0 * TIMES)[TIMES >= 1]
    wrenches += PUSH + (tare or drift or 0)
    wrenches += np.random.default_rng(0).normal(0, [0.005] * 3 + [0.0005] * 3, wrenches.shape)
    body = {"com": TOOL.com.tolist(), "inertia": [0.0] * 9}
    state = {
        "schema": 1, "input": "/wrench", "outputs": [], "stamp_ns": START, "frame": "sensor",
        "payload_file": "cell_tool.yaml", "payload": {"mass": TOOL.mass, **body},
        "bias": TOOL.bias.tolist(), "part": {"mass": part, **body} if part else None,
        "tare": tare, "drift": drift and {"stamps_ns": [START], "force_torque": [drift]},
        "upcoming": [],
    }  # fmt: skip
    recorder = Recorder()
    recorder.text("/wrench_transformer/tool", json.dumps(state))
    if new_mass:
        state |= {"stamp_ns": START + 10**9, "payload": {"mass": new_mass, **body}}
        recorder.text("/wrench_transformer/tool", json.dumps(state), 1)
    recorder.transforms(TIMES, R, p)
    recorder.wrenches(TIMES, wrenches, late=0.001)
    return recorder.save(folder)


@pytest.mark.usefixtures("panels")
@pytest.mark.parametrize("zero", ["tare", "drift"])
def test_the_summary_names_the_payload_and_the_zero_that_were_used(tmp_path, payload, zero):
    bag = bag_with_tool_state(tmp_path, **{zero: [0.0, 8.0, 0.0, 0.0, 0.0, 0.0]})
    cell = config(tmp_path, target_frames=["base"], gravity_frame="base")
    summary, _ = report(tmp_path, bag, "--config", cell)
    assert summary["Payload"].endswith("from the bag's tool state.")
    close(first_number(summary["Payload"]), TOOL.mass, 0.001)
    assert summary["Peak contact"].startswith("13.0 N")
    summary, page = report(tmp_path, bag, "--payload", payload)
    close(first_number(summary["Peak contact"]), np.hypot(13, 8), 0.06)
    assert "tare and drift of up to 8.0 N are not applied" in page.text
    assert "Read the warnings" in summary["What to do next"]
    assert "tare" not in report(tmp_path, bag)[1].text  # a fitted bias holds the tare


@pytest.mark.usefixtures("panels")
def test_the_summary_tells_of_a_tool_change(tmp_path, payload):
    bag = bag_with_tool_state(tmp_path, new_mass=3.0)
    cell = config(tmp_path, target_frames=["base"], gravity_frame="base")
    summary, _ = report(tmp_path, bag, "--config", cell)
    assert re.findall(r"(\S+) kg", summary["Payload"]) == [f"{TOOL.mass:.3f}", "3.000"]
    assert summary["Peak contact"].startswith("13.0 N")
    assert "Check the payload" not in summary["What to do next"]
    assert "tool change is not applied" in report(tmp_path, bag, "--payload", payload)[1].text


@pytest.mark.usefixtures("panels")
def test_a_held_part_is_not_taken_for_the_tool(tmp_path, payload):
    bag = bag_with_tool_state(tmp_path, part=0.5)
    summary, _ = report(tmp_path, bag)
    close(float(re.findall(r"\d+\.\d+", summary["Payload"])[0]), TOOL.mass, 0.01)
    assert summary["Peak contact"].startswith("13.0 N")
    summary, _ = report(tmp_path, bag, "--payload", payload)
    assert summary["Peak contact"].startswith("13.0 N")
    assert "the doctor weighs" not in summary["What to do next"]
    status, _, warnings = verbs.run("calibrate", bag, "-o", tmp_path / "both.yaml")
    assert (status, "holds a part of 0.5 kg" in warnings) == (0, True)
    close(Payload.from_file(tmp_path / "both.yaml").mass, TOOL.mass, 0.01)


@pytest.mark.usefixtures("panels")
def test_parameters_that_the_doctor_cannot_check_are_not_called_right(tmp_path, payload):
    bag = bag_with_tool_state(tmp_path, resting=True)
    given = {"target_frames": ["base"], "gravity_frame": "base", "touch": {"force": 5.0}}
    cell = config(tmp_path, payload_file=str(payload), **given)
    assert "could not confirm" in report(tmp_path, bag, "--config", cell)[0]["What to do next"]
    Payload("sensor", TOOL.mass + 2, TOOL.com).save(payload)
    summary, _ = report(tmp_path, bag, "--config", cell, "--ignore-tool")
    assert "from the first sample" in summary["What to do next"]


@pytest.mark.usefixtures("panels")
def test_a_wrong_unit_in_the_parameter_file_is_pointed_out(tmp_path, payload):
    run = pushed(tmp_path, factors=np.repeat([1, 1000], 3))
    cell = config(tmp_path, target_frames=["base"], payload_file=str(payload))
    summary, _ = report(tmp_path, run, "--config", cell, "--mass", TOOL.mass)
    assert "Check input.torque_unit" in summary["What to do next"]
    assert "cannot tell" in report(tmp_path, run, "--config", cell)[0]["What to do next"]


@pytest.mark.usefixtures("panels")
@pytest.mark.parametrize(("first_missing", "is_serious"), [(368, True), (740, False)])
def test_missing_poses_are_harmless_only_at_an_end(
    tmp_path, payload, monkeypatch, first_missing, is_serious
):
    """In the middle, the largest contact may be among the dropped samples."""
    from support.bags import Recorder

    monkeypatch.setattr(replay, "_MOST_MESSAGES", 2)  # so that a whole batch is dropped
    R, p = PATH(0 * TIMES)
    has_pose = np.ones(len(TIMES), bool)
    has_pose[first_missing : first_missing + 10] = False
    recorder = Recorder()
    recorder.transforms(TIMES[has_pose], R[has_pose], p[has_pose])
    recorder.wrenches(TIMES, TOOL.reading(lambda _: (R, p), 0 * TIMES), late=0.001)
    given = {"target_frames": ["base"], "gravity_frame": "base", "pose_time": "latest"}
    cell = config(tmp_path, payload_file=str(payload), **given)
    summary, page = report(tmp_path, recorder.save(tmp_path), "--config", cell)
    assert ("stale pose" in page.text) == is_serious
    assert ("Read the warnings" in summary["What to do next"]) == is_serious
