"""An output replaces only a file of its own kind, and keeps that file's permissions."""

import numpy as np
import pytest

from support import ROOT, urdfs
from support.bags import START
from support.simulated import save
from support.verbs import refusal_of, text_of
from wrench_tools import WrenchToolsError, calibrate, process, read_recording

SAMPLES = ROOT / "test/released/samples"
CELL = "/**:\n  ros__parameters:\n    target_frames: [sensor]\n"
ROD = f"{SAMPLES}/rod.yaml --translate 0 0 0.01 --duration 0.05 --settle 0.02"
PROCESS = "process tour.csv --config cell.yaml -o"
WRITERS = [
    ("calibrate tour.csv -o", "out.yaml"),
    (f"calibrate {SAMPLES}/payload.yaml -o", "out.yaml"),
    ("report tour.csv --config cell.yaml -o", "out.html"),
    *((PROCESS, f"out.{suffix}") for suffix in ("csv", "tsv", "mcap", "db3")),
    (f"rod simulate {ROD} -o", "out.csv"),
    (f"rod simulate {ROD} --plot", "out.png"),
]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    turns = np.random.default_rng(0).normal(size=(10, 4))
    x, y, z, w = (turns / np.linalg.norm(turns, axis=1, keepdims=True)).T
    force = -9.81 * np.stack([2 * (x * z - w * y), 2 * (y * z + w * x), 1 - 2 * (x * x + y * y)], 1)
    rows = np.column_stack([START / 1e9 + np.arange(10), x, y, z, w, force, 0 * force])
    save(tmp_path / "tour.csv", "t qx qy qz qw fx fy fz tx ty tz", rows)
    (tmp_path / "cell.yaml").write_text(CELL)


@pytest.mark.parametrize(("verb", "name"), WRITERS)
def test_another_kind_needs_force_and_the_own_kind_keeps_its_permissions(tmp_path, verb, name):
    output = tmp_path / name
    for other in (CELL.encode(), (tmp_path / "tour.csv").read_bytes(), b"\xff\x00\x01"):
        output.write_bytes(other)
        assert "--force" in refusal_of(verb, output)
        assert output.read_bytes() == other
    output.chmod(0o640)
    text_of(verb, output, "--force")
    first = output.stat()
    text_of(verb, output)
    assert output.stat().st_ino != first.st_ino
    assert output.stat().st_mode & 0o777 == 0o640


@pytest.mark.parametrize(
    ("flag", "text"),
    [
        ("-o", (SAMPLES / "payload.yaml").read_text()),
        ("--output-urdf", '<robot name="r"><xacro:arm/><link><inertial/></link></robot>'),
        ("--plot", urdfs.seesaw()),
    ],
)
def test_identify_refuses_before_it_reads_the_motion(tmp_path, flag, text):
    (tmp_path / "mine").write_text(text)
    assert "--force" in refusal_of("identify tour.csv", flag, "mine")
    assert "--force" not in refusal_of("identify tour.csv", flag, "mine --force")


@pytest.mark.parametrize("name", ["run.mcap", "run.db3"])
def test_process_keeps_a_bag_that_holds_another_topic(tmp_path, name):
    from rosbags.rosbag2 import StoragePlugin, Writer

    from wrench_tools.recordings.bags import WRENCH, message_types

    storage = StoragePlugin.MCAP if name == "run.mcap" else StoragePlugin.SQLITE3
    with Writer(tmp_path / "bag", version=8, storage_plugin=storage) as bag:
        for topic in ("/wrench_transformer/base/wrench", "/ft_sensor/wrench"):
            bag.add_connection(topic, WRENCH, typestore=message_types())
    next((tmp_path / "bag").glob(f"*{name[3:]}")).rename(name)
    assert "--force" in refusal_of(PROCESS, name)


def test_python_has_force_too_but_no_force_replaces_an_input(tmp_path):
    tour = read_recording("tour.csv")
    (tmp_path / "empty.yaml").touch()
    assert calibrate(tour, output="empty.yaml").mass == pytest.approx(1)
    with pytest.raises(WrenchToolsError, match="force=True"):
        calibrate(tour, output="cell.yaml")
    with pytest.raises(WrenchToolsError, match="would overwrite the input"):
        process(tour, "cell.yaml", output="tour.csv", force=True)
    calibrate(tour, output="cell.yaml", force=True)
    assert "mass" in (tmp_path / "cell.yaml").read_text()
