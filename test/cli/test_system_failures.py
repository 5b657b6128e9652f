"""A full disk, a closed output, a long name, a lack of memory and SIGTERM."""

import os
import resource
import signal
import subprocess
import sys
from contextlib import contextmanager

import pytest

from support import require
from support.verbs import refusal_of, run
from wrench_tools.recordings.writers import TableWriter

LONG = "x" * 300


@pytest.fixture
def processing(tmp_path):
    rows = "".join(f"{k / 100},1,2,3,4,5,6\n" for k in range(3000))
    (tmp_path / "in.csv").write_text("t,fx,fy,fz,tx,ty,tz\n" + rows)
    (tmp_path / "cell.yaml").write_text("/**: {ros__parameters: {target_frames: [sensor]}}")
    (tmp_path / "out").mkdir()
    yield "process", tmp_path / "in.csv", "--config", tmp_path / "cell.yaml", "-o"
    assert list((tmp_path / "out").iterdir()) == []


@contextmanager
def file_size_limit(size):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@pytest.mark.parametrize("name", ["a.csv", "a.mcap", "a.db3", "a"])
def test_a_full_disk(tmp_path, processing, name):
    require("rosbags")
    with file_size_limit(100_000):
        errors = refusal_of(*processing, tmp_path / "out" / name)
    assert errors.startswith("error: cannot write")


def test_a_name_that_is_too_long(tmp_path, processing):
    for words in (
        (*processing, tmp_path / "out" / f"{LONG}.csv"),
        (*processing, tmp_path / LONG / "a.csv"),
        ("calibrate", tmp_path / "in.csv", "-o", tmp_path / LONG),
        ("report", tmp_path / "in.csv", "-o", tmp_path / LONG),
        ("doctor", LONG),
        ("statics", LONG),
    ):
        assert "File name too long" in refusal_of(*words)


def test_a_lack_of_memory(tmp_path, processing, monkeypatch):
    monkeypatch.setattr(TableWriter, "write", lambda *_: bytearray(2**60))
    assert "not enough memory" in refusal_of(*processing, tmp_path / "out/a.csv")


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_a_signal_leaves_no_file(tmp_path, processing, monkeypatch, number):
    def write(*_):
        assert signal.getsignal(number) != signal.SIG_DFL  # which would end the tests
        signal.raise_signal(number)

    monkeypatch.setattr(TableWriter, "write", write)
    before = signal.signal(number, signal.SIG_DFL)
    status = run(*processing, tmp_path / "out/a.csv")[0]
    assert (status, signal.signal(number, before)) == (128 + number, signal.SIG_DFL)


@pytest.mark.parametrize(
    ("redirection", "words"),
    [("", "closed the pipe"), (">/dev/full", "No space left"), (">&-", "output is closed")],
)
def test_an_output_that_takes_nothing(redirection, words):
    reader, writer = os.pipe()
    os.close(reader)
    command = f'"$0" -m wrench_tools transform --force 1 0 0 {redirection}'
    done = subprocess.run(
        ["sh", "-c", command, sys.executable],
        stdout=writer,
        stderr=subprocess.PIPE,
        text=True,
        timeout=60,
    )
    os.close(writer)
    (line,) = done.stderr.splitlines()
    assert (done.returncode, line.startswith("error: "), words in line) == (2, True, True), line
