"""The report of a cell at work, and a window of time in `report` and `process`."""

import numpy as np
import pytest
import yaml
from bs4 import BeautifulSoup

from support import close
from support.production import TARE, hit, readings, recorder, tool_state
from support.verbs import json_of, refusal_of, run
from wrench_tools import WrenchToolsError, process, read_recording
from wrench_tools.offline import replay
from wrench_tools.plots import figures
from wrench_tools.report.events import CloseUp

TIMES = np.arange(0, 3, 0.004)
CELL = {"target_frames": ["base"], "gravity_frame": "base"}
# fz reads 5 N + 14.7 N without a contact, and the hit has 90 N along x.
CLIPPED = np.hypot(400 + 19.7, 90)


@pytest.fixture(autouse=True)
def plots(monkeypatch):
    """The times, the first panel's values and the marks of each plot."""
    found = []

    def over_time(times, panels, _label, marks):
        found.append((times, panels[0][2], marks))
        return b""

    monkeypatch.setattr(figures, "over_time", over_time)
    monkeypatch.setattr(figures, "directions", lambda *_: b"")
    return found


def report(folder, bag, *words, **parameters):
    """Return the summary's lines by their names, in their order, and the page's text."""
    if parameters:
        (folder / "cell.yaml").write_text(
            yaml.dump({"/**": {"ros__parameters": CELL | parameters}})
        )
        words = *words, "--config", folder / "cell.yaml"
    json_of("report", bag.save(folder), *words, "-o", folder / "page.html")
    page = BeautifulSoup((folder / "page.html").read_text("utf-8"), "html.parser")
    summary = {}
    for line in page.dl("dd"):
        summary.setdefault(line.find_previous("dt").text, []).append(line.text)
    return {name: " ".join(lines) for name, lines in summary.items()}, page.text


def least_force(summary):
    name, words = next(iter(summary.items()))
    assert (name, words[:9]) == ("Peak contact", "At least ")
    return float(words.split()[2])


def eventful():
    """A tare, NaN, a gap in the poses, a restart and a hit."""
    wrenches = readings(TIMES, hit(TIMES, 2.6, 100) + np.outer(TIMES >= 0.6, TARE))
    wrenches[250:255] = np.nan
    bag = recorder(TIMES, wrenches, lambda times: (times < 1.2) | (times > 1.6))
    bag.text("/wrench_transformer/tool", tool_state(0.6, TARE), 0.61)
    bag.text("/wrench_transformer/tool", tool_state(None, TARE), 2.0)
    return bag


@pytest.mark.parametrize(
    "parameters",
    [{}, {"input": {"force_range": 200.0}, "low_pass_hz": 5.0, "touch": {"force": 10.0}}],
    ids=["the bag alone", "force_range and a filter"],
)
def test_a_clipped_hit_is_at_least_what_was_read(tmp_path, plots, parameters):
    bag = recorder(TIMES, readings(TIMES, hit(TIMES, 2, 900)))
    summary, text = report(tmp_path, bag, **parameters)
    close(least_force(summary), CLIPPED, 1)
    when = "1.976 to 2.024" if parameters else "1.980 to 2.020"
    assert summary["Clipped"] == f"At {when} s (fz)."
    times, forces, marks = plots[1]
    assert 1.7 < times[0] < marks["saturated"][0][0] < 2 < times[-1] < 2.3
    close(np.diff(times), 0.004, 1e-9)
    close(forces[:, 3].max(), CLIPPED, 1)
    assert ("touchat least 429" in text) == bool(parameters)


@pytest.mark.parametrize(
    ("seconds", "words"), [(0.014, "flat top"), (0.007, "One sample")], ids=["three", "one"]
)
def test_a_hit_that_is_too_short_to_be_withheld(tmp_path, seconds, words):
    summary, _ = report(tmp_path, recorder(TIMES, readings(TIMES, hit(TIMES, 2, 900, seconds))))
    close(least_force(summary), CLIPPED, 1)
    assert words in summary["Peak contact"]


@pytest.mark.parametrize(
    ("component", "seconds", "line", "words"),
    [
        (0, 0.014, "Probably clipped", "At 1.996 s (fx)."),
        (4, 0.014, "Probably clipped", "At 1.996 s (ty)."),
        (0, 0.007, "Peak of one sample", "At 2.000 s."),
        (4, 0.007, "Peak of one sample", "At 2.000 s."),
    ],
)
def test_a_short_clip_far_from_the_largest_force(tmp_path, component, seconds, line, words):
    """The driver counts in kN. The other axes have a smaller range than fz."""
    contact, ranges = hit(TIMES, 1, 350, 0.3), np.array([200, 200, 400, 10, 10, 10])
    contact[:, component] += hit(TIMES, 2, 900, seconds)[:, 2]
    wrenches = readings(TIMES, contact, ranges) * np.repeat([1e-3, 1], 3)
    summary, _ = report(tmp_path, recorder(TIMES, wrenches, **{"input.force_unit": "kN"}))
    close(least_force(summary), 352, 1)
    assert summary[line] == words


def test_the_steps_of_a_coarse_sensor_are_no_clipping(tmp_path):
    steps = np.repeat([1, 0.025], 3)
    wrenches = np.round(readings(TIMES, hit(TIMES, 1, -150, 0.3)) / steps) * steps
    assert report(tmp_path, recorder(TIMES, wrenches))[0]["Peak contact"].startswith("15")


def test_a_few_lost_rows_may_hide_the_top_of_a_hit(tmp_path):
    times = TIMES[abs(TIMES - 2) > 0.03]
    summary, _ = report(tmp_path, recorder(times, readings(times, hit(times, 2, 380, 0.08))))
    close(least_force(summary), 118, 1)


@pytest.mark.parametrize("at", [1.4, 2.996], ids=["in a gap", "in the last rows"])
def test_a_hit_without_a_pose_is_not_lost(tmp_path, at):
    wrenches = readings(TIMES, hit(TIMES, at, 300, 0.02))
    bag = recorder(TIMES, wrenches, lambda times: abs(times - at) > 0.2)
    assert 230 < least_force(report(tmp_path, bag)[0]) < 300


def test_a_silent_sensor_may_hide_a_hit(tmp_path):
    bag = recorder(TIMES, readings(TIMES, hit(TIMES, 0.5, 20, 0.4)))
    start = min(time for time, *_ in bag.messages)
    bag.messages = [m for m in bag.messages if m[1] != "/wrench" or not 1e9 < m[0] - start < 15e8]
    summary, _ = report(tmp_path, bag)
    close(least_force(summary), 20, 0.5)
    assert summary["Withheld"] == "No input: 0.996 to 1.500 s."


def test_events_are_told_and_drawn(tmp_path, plots):
    summary, _ = report(tmp_path, eventful())
    close(least_force(summary), 100.5, 0.5)
    assert summary["New zero"] == "At 0.600 s (moved by 6.0 N)."
    assert summary["Restart"] == "At 2.000 s."
    gaps = "Not finite: 1.000 to 1.016 s. Gap in the poses: 1.200 to 1.600 s."
    assert summary["Withheld"] == gaps
    assert plots[0][2].keys() == {"new zero", "restart", "not finite", "gap in the poses"}


def test_a_healthy_run_needs_no_config_and_raises_no_doubt(tmp_path, plots):
    """The driver has the other sign and counts in kN. The bag says so."""
    push = hit(TIMES, 1, 30, 0.8)
    wrenches = readings(TIMES, push) * np.repeat([-1e-3, -1], 3)
    facts = {"input.sign": "by_robot", "input.scale": [1e3] * 3 + [1.0] * 3}
    summary, text = report(tmp_path, recorder(TIMES, wrenches, **facts))
    close(plots[0][1][5:-5, :3], push[5:-5, :3], 0.8)
    assert list(summary) == ["Peak contact", "Recorded", "Payload", "What to do next", "Written"]
    assert summary["Peak contact"].startswith("30.")
    assert not any(words in text for words in ("cannot", "clock", "least"))


@pytest.mark.parametrize(("last_pose", "is_usual"), [(2.9, True), (2.3, False)])
def test_process_asks_about_the_clocks_only_if_many_rows_lack_a_pose(tmp_path, last_pose, is_usual):
    bag = recorder(TIMES, readings(TIMES), lambda times: times < last_pose)
    done = process(read_recording(bag.save(tmp_path)), CELL)
    assert done.dropped > 20
    assert any("clocks" in each for each in done.notes) != is_usual
    assert not done.warnings


def test_a_window_has_the_numbers_and_the_drops_of_the_whole_run(tmp_path):
    recording, cell = read_recording(eventful().save(tmp_path)), CELL | {"low_pass_hz": 1.0}
    whole, part = process(recording, cell)["base"], process(recording, cell, start=1.4, end=2.7)
    inside = (whole.row >= 350) & (whole.row <= 675)
    assert np.array_equal(part["base"].values, whole.values[inside])
    assert np.array_equal(part["base"].stamp, whole.stamp[inside])
    assert (part.read, part.dropped) == (326, 51)
    (note,) = part.notes
    assert "dropped 51 at 'compensation', gap in the poses" in note


def test_the_report_of_a_window_keeps_the_recordings_time(tmp_path, plots):
    summary, _ = report(tmp_path, eventful(), "--start 2.2 --end 2.8")
    assert summary["Peak contact"].startswith("100.")  # the earlier tare counts
    assert "at 2.600 s" in summary["Peak contact"]
    assert not summary.keys() & {"Withheld", "Restart", "New zero", "Warnings"}
    close(plots[0][0][[0, -1]], [2.2, 2.8], 1e-9)


def test_the_rest_of_the_recording_is_not_read(tmp_path, monkeypatch):
    monkeypatch.setattr(replay, "_MOST_MESSAGES", 40)
    taken, take = [], replay.Replay.take

    def counting(self, messages, **flags):
        taken.extend(logged for logged, _ in messages if logged)
        return take(self, messages, **flags)

    monkeypatch.setattr(replay.Replay, "take", counting)
    report(tmp_path, recorder(TIMES, readings(TIMES)), "--end 0.5")
    assert max(taken) - min(taken) < 1e9


def test_a_bad_window_is_refused_with_the_span(tmp_path):
    bag = recorder(TIMES[:100], readings(TIMES[:100])).save(tmp_path)
    (cell := tmp_path / "cell.yaml").write_text(yaml.dump({"/**": {"ros__parameters": CELL}}))
    for verb, name in (("report", "page.html"), ("process", "out.csv")):
        words = verb, bag, "--config", cell, "-o", tmp_path / name
        for window in (
            "--start 5",
            "--start -1",
            "--start 0.2 --end 0.1",
            "--start .101 --end .102",
        ):
            assert "spans 0 to 0.396 s" in refusal_of(*words, window)
        assert not (tmp_path / name).exists()
        assert run(*words, "--start 0.1 --end 99")[0] == 0
    for bad in ("1", np.nan):
        with pytest.raises(WrenchToolsError, match="must be a number"):
            process(read_recording(bag), CELL, end=bad)


def test_one_wrong_stamp_does_not_move_the_window(tmp_path):
    bag = recorder(TIMES[:200], readings(TIMES[:200]))
    [m for _, topic, m in bag.messages if topic == "/wrench"][50].header.stamp.sec += 9999
    done = process(read_recording(bag.save(tmp_path)), CELL, start=0.4, end=0.6)
    assert done["base"].row[[0, -1]].tolist() == [100, 150]


@pytest.mark.parametrize("peak", [0, 2999, 3000, 9999])
def test_a_close_up_spans_batches(peak):
    close_up, rows = CloseUp(), np.arange(10_000.0)
    for some in np.split(np.column_stack([rows, np.maximum(100 - abs(rows - peak), 0)]), 10):
        close_up.add(some)
    shown = close_up.rows()[:, 0]
    assert set(rows[abs(rows - peak) < 100]) <= set(shown)
    assert len(shown) < 500


def test_a_bag_with_the_nodes_outputs_needs_no_topic(tmp_path):
    bag = recorder(TIMES, readings(TIMES, hit(TIMES, 2.6, 100)))
    bag.wrenches(TIMES, np.zeros((len(TIMES), 6)), "base", "/wrench_transformer/base/wrench")
    summary, _ = report(tmp_path, bag)
    assert "in the frame 'sensor'" in summary["Recorded"]


@pytest.mark.parametrize(("seconds", "is_low"), [(0.05, True), (0.6, False)])
def test_a_slow_sensors_repeats_count_as_one_sample(tmp_path, seconds, is_low):
    wrenches = readings(TIMES, hit(TIMES, 1.507, 300, seconds))
    summary, _ = report(tmp_path, recorder(TIMES, np.repeat(wrenches[::5], 5, axis=0)))
    assert summary["Peak contact"].startswith("At least") == is_low
