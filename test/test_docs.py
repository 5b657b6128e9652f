"""The manual's examples run, its output is real, and its links lead somewhere.

support/manual.py says who runs each command.
"""

import io
import re
import shlex
import shutil
import signal
import sys
from contextlib import redirect_stdout

import numpy as np
import pytest

from support import DATA, ROOT, close, manual, require, urdfs
from support.manual import PAGES, examples
from support.simulated import NOISE, Tool, at_rest, save_posed, tour
from wrench_tools import Payload, Wrench, demo
from wrench_tools.cli.main import main

PYTHON = ROOT / "docs" / "python.md"
NUMBER = r"-?\d+\.\d+"
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def output_of(command):
    words = shlex.split(re.sub(r"^(wrench-tools|ros2 wrench)", "", command))
    with redirect_stdout(io.StringIO()) as out:
        assert main(words) == 0, command
    return out.getvalue()


def save_bag(recorder, path):
    (spare := path.with_suffix(".spare")).mkdir()
    recorder.save(spare).rename(path)


def save_tour(folder):
    """A raw sensor's bag, with the files that the manual uses beside it."""
    from support.bags import Recorder

    rng, times, recorder = np.random.default_rng(0), np.arange(0, 24, 0.02), Recorder()
    tool, path = Tool.random(rng), tour(rng, 12)
    tool.mass = 0.93
    wrenches = tool.reading(path, times) + rng.normal(0, NOISE / 4, (len(times), 6))
    recorder.wrenches(times, wrenches, topic="/ft_sensor/wrench")
    recorder.transforms(times, *path(times), parent="base_link")
    save_bag(recorder, folder / "tour")
    Payload(frame="sensor", mass=tool.mass, com=tool.com).save(folder / "tool.yaml")
    shutil.copy(ROOT / "config" / "cell.yaml", folder / "my_cell.yaml")


def save_motions(folder):
    """Bags of an arm's joints: with torques, and with currents without and with a load."""
    require("mujoco")
    from support import worn_arm
    from support.bags import Recorder

    times = np.arange(0, 12, 0.02)
    q, v, a = worn_arm.tour(times)
    for name, load, scale in (("motion", 0, 1), ("bare", 0, 10), ("with_load", 2.8, 10)):
        recorder, efforts = Recorder(), worn_arm.efforts(q, v, a, load=load) / scale
        for time, *state in zip(times, q, v, efforts, strict=True):
            fields = recorder.header(time, ""), list(worn_arm.JOINTS), *state
            recorder.add(time, "/joint_states", recorder.make("sensor_msgs/JointState", *fields))
        save_bag(recorder, folder / name)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """A working folder with the repository's files that the manual names."""
    monkeypatch.chdir(tmp_path)
    shutil.copytree(ROOT / "config", "config")
    (tmp_path / "wrench_tools" / "demo").mkdir(parents=True)
    for place in ("wrench_tools/demo/arm.urdf", "arm.urdf"):
        shutil.copy(demo.URDF, place)
    (tmp_path / "two_links.urdf").write_text(urdfs.two_links())
    return tmp_path


@each_page
def test_each_command_is_run_or_listed(page):
    unlisted = [each for each in manual.commands(page) if manual.runner(each) is None]
    assert unlisted == [], "add these to a list in test/support/manual.py"
    labels = {label for label, _ in manual.blocks(page) if label.startswith("py")}
    own = {"python.md": {"python node", "python filter"}, "force_controllers.md": {"python guard"}}
    assert labels <= {"python", *own.get(page.name, ())}


def test_a_new_command_is_noticed(tmp_path):
    page = tmp_path / "page.md"
    page.write_text(
        "1. Or `make tea`:\n   ```sh\n   make test && ros2 doctor \\\n -r # why\n   ```"
    )
    unlisted = [each for each in manual.commands(page) if manual.runner(each) is None]
    assert unlisted == ["ros2 doctor -r", "make tea"]


def test_the_tests_that_cover_commands_exist():
    files = [each for each in manual.ELSEWHERE.values() if each.startswith("test/")]
    assert [each for each in files if not (ROOT / each).is_file()] == []


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if manual.commands_for(manual.VERBS, page)],
    ids=lambda page: page.name,
)
def test_the_verbs_run(page, folder):
    commands = manual.commands_for(manual.VERBS, page)
    words = {word for each in commands for word in shlex.split(each)}
    if words & {"--plot", "report"}:
        require("matplotlib")
    if "tour" in words:
        save_tour(folder)
    if "identify" in words:
        save_motions(folder)
    for command in commands:
        output_of(command)


@pytest.mark.parametrize(
    ("data", "text"),
    [
        pytest.param(label.split()[-1], text, id=text.split()[2])
        for page in PAGES
        for label, text in manual.blocks(page)
        if label.startswith("console")
    ],
)
def test_the_output_shown_is_real(data, text, folder):
    """A block is labelled `console <folder of the data>`, and … stands for lines left out."""
    require("data")
    shutil.copytree(DATA / data, folder, dirs_exist_ok=True, copy_function=shutil.copyfile)
    command, shown = text.removeprefix("$ ").split("\n", 1)
    printed = " ".join(output_of(command).split())
    for piece in filter(None, (" ".join(each.split()) for each in shown.split("…"))):
        found = re.search(f"({NUMBER})".join(map(re.escape, re.split(NUMBER, piece))), printed)
        assert found, f"{piece!r} is not in {printed!r}"
        close(np.array(found.groups(), float), np.array(re.findall(NUMBER, piece), float), 0.005)


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if page != PYTHON and examples(page, "python")],
    ids=lambda page: page.name,
)
def test_the_python_examples_run(page, folder):
    names = {}
    for example in examples(page, "python"):
        exec(example, names)


def anchors(page):
    titles = re.findall(r"^#+ (.*)", manual.prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


@each_page
def test_links_and_anchors_lead_somewhere(page):
    broken = []
    for name, anchor in re.findall(r"\]\(([^)#:]*)(?:#([^)]*))?\)", manual.prose(page)):
        target = page.parent / name if name else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(f"{name}#{anchor}")
    assert broken == []


def test_the_readme_links_to_every_page():
    text = manual.README.read_text()
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in text] == []


def test_the_notebook_finds_the_push(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng, names = np.random.default_rng(0), {}
    tool = Tool.random(rng)
    wrenches, R, p = at_rest(rng, tool, 12)
    save_posed(tmp_path / "tour.csv", wrenches, R, p)
    wrenches[:, :3] += np.array([3, 0, -10]) @ R
    save_posed(tmp_path / "push.csv", wrenches, R, p, np.arange(12.0))
    for example in examples(PYTHON, "python"):
        exec(example, names)
    close(names["force"], [(3, 0, -10)] * 12, 0.2)


def test_the_notch_of_15_lines_takes_the_hum_away():
    (code,), names = examples(PYTHON, "python filter"), {}
    assert len(code.splitlines()) <= 15
    exec(code, names)
    forces = []
    for k in range(1, 1000):
        hum = Wrench((10 + 3 * np.sin(2 * np.pi * 50 * k / 1000), 0, 0))
        forces += [
            each.wrench.force[0] for each in names["pipeline"].add_wrench(k * 10**6, "sensor", hum)
        ]
    close(forces[500:], [10] * 499, 1e-3)


def test_the_node_of_25_lines_turns_a_wrench(rig, tmp_path):
    from geometry_msgs.msg import WrenchStamped

    from support.cell import Cell, in_base
    from support.rig import six

    (code,) = examples(PYTHON, "python node")
    assert len(code.splitlines()) <= 25
    (tmp_path / "arm.urdf").write_text(urdfs.turntable())
    node = rig.run([sys.executable, "-c", code.replace("arm.urdf", str(tmp_path / "arm.urdf"))])
    message = Cell(rig, "model").answer(rig.collect(WrenchStamped, "contact"), angle=0.4)
    node.stop(signal.SIGKILL)
    close(six(message), in_base(0.4))
