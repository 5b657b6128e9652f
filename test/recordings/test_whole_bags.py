"""Split, compressed and unfinished bags give all their rows, or say what is left out."""

import gc
import json
import shutil
import sqlite3
import sys
from contextlib import closing
from struct import pack

import numpy as np
import pytest

from support import close, urdfs
from support.bags import START, Recorder
from wrench_tools import Convention, WrenchToolsError, process, read_recording
from wrench_tools.offline import replay
from wrench_tools.recordings.salvage import zstd

TIMES = np.arange(120) / 40
PUSHES = np.outer(np.arange(120), [1.0, 0, 0, 0, 0, 0])
QUARTER_TURN = [[0, -1, 0], [1, 0, 0], [0, 0, 1]]
STORAGES = pytest.mark.parametrize("kind", ["mcap", "sqlite3"])


def pushed(kind="mcap", turn=QUARTER_TURN, start=0):
    """Only the start of the recording has the sensor's frame."""
    recorder = Recorder(kind)
    recorder.transforms([start], [turn], [(0, 0, 0)], topic="/tf_static")
    recorder.wrenches(start + TIMES, PUSHES)
    return recorder


def processed(*files, **parameters):
    return process(read_recording(*files), {"target_frames": ["base"], **parameters})


def assert_whole(*files):
    folder = files[0] if files[0].is_dir() else files[0].parent
    before = {each: each.read_bytes() for each in folder.iterdir()}
    done = processed(*files)
    assert done.notes == []
    close(done["base"].wrench.force[:, 1], PUSHES[:, 0])
    assert before == {each: each.read_bytes() for each in folder.iterdir()}


def compress(part):
    packed = part.with_name(f"{part.name}.zstd")
    packed.write_bytes(zstd().compress(part.read_bytes()))
    return packed


def cut(file, share=0.6):
    file.write_bytes(file.read_bytes()[: int(file.stat().st_size * share)])


@STORAGES
@pytest.mark.parametrize("story", ["closed", "played", "player killed", "recorder killed"])
def test_a_bag_with_compressed_files(tmp_path, kind, story):
    first, second, third = pushed(kind).save_in_parts(tmp_path, [1, 2])
    packed = [compress(part) for part in (first, second, third)]
    if story == "recorder killed":  # while it compressed the second part and wrote the third
        cut(packed[1])
        gone = first, packed[2], first.with_name("metadata.yaml")
    else:
        gone = (first, second, third) if story == "closed" else (second, third)
    if story == "player killed":
        cut(first)
    for file in gone:
        file.unlink()
    assert_whole(first.parent)
    assert_whole(*sorted(first.parent.glob("recording_*")))


@STORAGES
def test_compressed_messages_need_no_metadata(tmp_path, kind):
    parts = pushed(kind).save_in_parts(tmp_path, [1, 2], compress_messages=True)
    assert_whole(*sorted(parts[0].parent.iterdir()))
    parts[0].with_name("metadata.yaml").write_text("{ cut")
    assert_whole(parts[0].parent)
    assert_whole(*parts)


def test_rows_in_a_wal_file_are_read(tmp_path):
    (part,) = pushed("sqlite3").save_in_parts(tmp_path, [])
    killed = tmp_path / "run #1?"
    with closing(sqlite3.connect(part, isolation_level=None)) as database:
        rows = database.execute("SELECT * FROM messages WHERE id > 40").fetchall()
        database.execute("DELETE FROM messages WHERE id > 40")
        database.execute("PRAGMA journal_mode=WAL")
        database.executemany("INSERT INTO messages VALUES (?, ?, ?, ?)", rows)
        shutil.copytree(part.parent, killed)
    assert_whole(killed)
    assert_whole(*sorted(killed.glob("recording_*")))
    (killed / f"{part.name}-wal").unlink()
    assert processed(killed).written == 39


@pytest.mark.parametrize("kind", ["mcap", "sqlite3", "ros1"])
def test_parts_named_one_by_one_are_one_stream(tmp_path, kind):
    recorder = pushed(kind)
    recorder.text("/wrench/convention", Convention("sensor", "sensor", None, "by_robot").to_json())
    whole = processed(recorder.save(tmp_path), low_pass_hz=1.0)["base"].wrench.force
    (tmp_path / "split").mkdir()
    folder = recorder.save_in_parts(tmp_path / "split", np.arange(1, 12) / 4)[0].parent
    parts = sorted(folder.rename(tmp_path / "moved").glob("recording_*"))  # 10 comes before 2
    close(processed(*parts, low_pass_hz=1.0)["base"].wrench.force, whole)
    assert whole[-1, 1] < -100


NAMES = {
    "jazzy": "recording_{k}",
    "moved": "tour_{k}",
    "lyrical": "{k}_recording_2026_06_01-10_00_{s:02}",
    "lyrical, clock set back": "{k}_rosbag2_2026_10_25-02_{back:02}_00",
    "ros1": "2026-06-01-10-00-{s:02}_{k}",
    "ros1 with a prefix": "tour_2026-06-01-10-00-{s:02}_{k}",
}


def split(folder, scheme, is_compressed=False, recorder=None):
    """Return 12 parts of 10 wrenches each, as files that this recorder would have named."""
    recorder = recorder or pushed("ros1" if "ros1" in scheme else "mcap")
    parts = []
    for k, part in enumerate(recorder.save_in_parts(folder, np.arange(1, 12) / 4)):
        parts.append(part.rename(part.with_stem(NAMES[scheme].format(k=k, s=k // 2, back=59 - k))))
        if is_compressed:
            parts.append(compress(parts[-1]))
            parts.pop(-2).unlink()
    listing = {"rosbag2_bagfile_information": {"relative_file_paths": [p.name for p in parts]}}
    parts[0].with_name("metadata.yaml").write_text(json.dumps(listing))
    return parts


@pytest.mark.parametrize("is_compressed", [False, True])
@pytest.mark.parametrize("scheme", ["lyrical", "lyrical, clock set back"])
def test_parts_with_a_date_each_are_one_bag(tmp_path, scheme, is_compressed):
    parts = split(tmp_path, scheme, is_compressed)
    for _ in "with metadata", "without":
        assert_whole(parts[0].parent)
        assert_whole(*sorted(parts))
        parts[0].with_name("metadata.yaml").unlink(missing_ok=True)


@pytest.mark.parametrize("lost", [0, 5, 11])
@pytest.mark.parametrize("scheme", NAMES)
def test_a_missing_part_is_noticed_under_any_name(tmp_path, scheme, lost):
    parts = split(tmp_path, scheme)
    (gone := parts.pop(lost)).unlink()
    ways = [sorted(parts)] if "ros1" in scheme else [sorted(parts), [gone.parent]]
    for _ in range(1 if lost == 11 else 2):  # only the metadata tell of a lost end
        for files in ways:
            recording = read_recording(*files)
            (note,) = recording.notes
            assert gone.name in note or f"part {lost} is left out" in note
            assert (len(recording), len(recording.sources)) == (110, 1)
        gone.with_name("metadata.yaml").unlink(missing_ok=True)


def test_the_first_part_alone_names_the_rest(tmp_path):
    first = split(tmp_path, "lyrical")[0]
    assert read_recording(first).notes == [f"parts 1 to 11 are left out after {first}"]


def test_two_bags_whose_names_differ_only_in_the_date_stay_apart(tmp_path):
    first = split(tmp_path, "lyrical")
    (tmp_path / "next").mkdir()
    second = split(tmp_path / "next", "lyrical", recorder=pushed(turn=np.eye(3), start=100))
    second = [p.rename(first[0].with_name(p.name.replace("-10_", "-11_"))) for p in second]
    force = processed(*sorted(first + second))["base"].wrench.force
    close([force[:120, 1], force[120:, 0]], [PUSHES[:, 0]] * 2)
    assert len(read_recording(first[0].parent)) == 120


@pytest.mark.parametrize("runs_with_tf", [0, 1, 2])
@pytest.mark.parametrize(
    ("folder", "numbers"),
    [("day", (1, 2)), ("day", (1, 3)), ("day", (20260601, 20260603)), ("run", (1, 2))],
)
def test_numbered_runs_of_a_user_lack_no_part(tmp_path, folder, numbers, runs_with_tf):
    runs = [tmp_path / folder / f"run_{number}.mcap" for number in numbers]
    runs[0].parent.mkdir()
    for k, run in enumerate(runs):
        recorder = pushed(start=100 * k)
        recorder.messages = recorder.messages[0 if k < runs_with_tf else 1 :]
        bag = recorder.save(tmp_path)
        (bag / "recording.mcap").rename(run)
        shutil.rmtree(bag)
    for recording in read_recording(*runs), read_recording(runs[0].parent):
        assert (len(recording), recording.notes) == (240, [])


def test_parts_share_the_description(tmp_path):
    recorder = Recorder()
    recorder.text("/robot_description", urdfs.seesaw())
    recorder.joint_states(TIMES, ["tilt"], np.zeros((120, 1)))
    recorder.wrenches(TIMES, PUSHES, "tool")
    assert processed(*recorder.save_in_parts(tmp_path, [1, 2])).written == 120


def test_parts_share_the_held_part(tmp_path):
    recorder = Recorder()
    recorder.transforms([0], [np.eye(3)], [(0, 0, 0)], topic="/tf_static")
    recorder.wrenches(TIMES, np.tile([0, 0, -9.81, 0, 0, 0], (120, 1)))
    centre = recorder.make("geometry_msgs/Vector3", 0, 0, 0)
    part = recorder.make("geometry_msgs/Inertia", 1.0, centre, *[0] * 6)
    header = recorder.header(0.5, "sensor")
    recorder.add(0.5, "/held_part", recorder.make("geometry_msgs/InertiaStamped", header, part))
    done = processed(*recorder.save_in_parts(tmp_path, [1, 2]), gravity_frame="base")
    close(done["base"].wrench.force[:, 2], [-9.81] * 20 + [0] * 100)


def test_a_cut_in_a_compressed_file_keeps_what_comes_before(tmp_path):
    recorder, noise = pushed(), np.random.default_rng(0).bytes(200_000).hex()
    recorder.text("/noise", noise, logged=2.01)
    (part,) = recorder.save_in_parts(tmp_path, [])
    cut(compress(part))
    part.unlink()
    done = processed(part.parent)
    assert done.written == 81
    assert "is cut off: it could be read for 82 messages" in done.warnings[0]


def test_separate_recordings_keep_their_own_frames(tmp_path):
    runs = []
    for number, turn in enumerate([QUARTER_TURN, np.eye(3)]):
        recorder = pushed(turn=turn, start=100 * number)
        recorder.messages[0] = (recorder.messages[-1][0], *recorder.messages[0][1:])  # logged late
        bag = recorder.save(tmp_path)
        runs.append((bag / "recording.mcap").rename(tmp_path / f"run_{number}.mcap"))
        shutil.rmtree(bag)
    force = processed(*runs)["base"].wrench.force
    close([force[:120, 1], force[120:, 0]], [PUSHES[:, 0]] * 2)


@pytest.mark.parametrize(
    ("kind", "damage", "words"),
    [
        ("mcap", "missing", "lacks 'recording_1.mcap'"),
        ("mcap", "missing, no metadata", "part 1 is left out before"),
        ("mcap", "empty", "recording_1.mcap is cut off: 0 messages"),
        ("sqlite3", "empty", "recording_1.db3 is cut off: 0 messages"),
        ("sqlite3", "cut", "recording_1.db3 is cut off: 0 messages"),
        ("mcap", "text", "recording_1.mcap cannot be read as a bag"),
    ],
)
def test_a_lost_part_is_named_and_the_others_are_read(tmp_path, kind, damage, words):
    _, part, _ = pushed(kind).save_in_parts(tmp_path, [1, 2])
    if "missing" in damage:
        part.unlink()
    elif damage == "text":
        part.write_text("no bag at all")
    else:
        cut(part, 0.6 * (damage == "cut"))
    if "no metadata" in damage:
        part.with_name("metadata.yaml").unlink()
    done = processed(part.parent)
    (note,) = done.warnings
    assert (done.written, words in note) == (80, True), note


def test_a_file_of_another_bag_is_named_and_left_out(tmp_path):
    (part,) = pushed().save_in_parts(tmp_path, [])
    shutil.copy(part, part.with_name("converted.mcap"))
    done = processed(part.parent)
    assert done.written == 120
    assert "'converted.mcap' is left out" in done.warnings[0]


def test_messages_out_of_order_in_a_cut_file_are_all_read(tmp_path):
    (part,) = pushed().save_in_parts(tmp_path, [])
    data, logged = part.read_bytes(), pack("<Q", START + 10**9)
    part.write_bytes(data.replace(logged, pack("<Q", START + 9 * 10**8))[:-8])
    done = processed(part)
    assert done.written == 120
    assert "is cut off: it could be read for 121 messages" in done.warnings[0]


def test_damage_inside_a_whole_file_is_not_called_a_cut(tmp_path):
    recorder = pushed()
    recorder.text("/long", "x" * 2**21, logged=2)  # ends the first chunk
    (part,) = recorder.save_in_parts(tmp_path, [])
    data = bytearray(part.read_bytes())
    last_chunk = data.index(pack("<QQ", START + 2_025_000_000, START + 2_975_000_000))
    data[last_chunk + 24 : last_chunk + 28] = b"\1\2\3\4"  # its checksum
    part.write_bytes(data)
    done = processed(part)
    (note,) = done.warnings
    assert done.written == 81
    assert "beyond 2.000 s from its start, so 39 messages are left out" in note
    assert "cut" not in note.replace(str(part), "")


@pytest.mark.parametrize("name", ["a.mcap", "a.db3", "a.bag", "a.mcap.zstd"])
def test_a_file_that_is_no_bag_is_not_called_cut_off(tmp_path, name):
    (tmp_path / name).write_text("version https://git-lfs.github.com/spec/v1\n")
    with pytest.raises(
        WrenchToolsError, match=r"cannot be (read as a bag|decompressed)"
    ) as refusal:
        read_recording(tmp_path / name)
    assert "cut off" not in str(refusal.value)


def test_unreadable_poses_are_counted(tmp_path):
    (part,) = pushed("sqlite3").save_in_parts(tmp_path, [])
    with closing(sqlite3.connect(part)) as database, database:
        database.execute("INSERT INTO messages VALUES (999, 1, ?, x'28b52ffd00')", [START + 1])
    (note,) = processed(part).warnings
    assert "1 messages of /tf_static are unreadable" in note


@pytest.mark.parametrize("goes_on", ["tf", "wrenches"])
def test_memory_does_not_grow_after_one_stream_has_ended(tmp_path, monkeypatch, goes_on):
    monkeypatch.setattr(replay, "_HISTORY_LENGTH", 128)
    monkeypatch.setattr(replay, "_MOST_MESSAGES", 50)
    recorder, held = Recorder("sqlite3"), []
    poses, wrenches = (3000, 10) if goes_on == "tf" else (10, 3000)
    recorder.transforms(np.arange(poses) / 10, [np.eye(3)] * poses, np.zeros((poses, 3)))
    recorder.wrenches(np.arange(wrenches) / 10, np.ones((wrenches, 6)))
    recording = read_recording(recorder.save(tmp_path))
    take = replay.Replay.take

    def add_and_measure(self, messages, **more):
        if any(logged - START in (50 * 10**9, 290 * 10**9) for logged, _ in messages):
            gc.collect()
            held.append(sys.getallocatedblocks())
        return take(self, messages, **more)

    monkeypatch.setattr(replay.Replay, "take", add_and_measure)
    assert process(recording, {"target_frames": ["base"]}, output=tmp_path / "a.csv").written == 10
    assert held[1] - held[0] < 1000  # to keep the 2,400 messages between would take ten times that
