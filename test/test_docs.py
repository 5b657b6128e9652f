import re
import signal
import sys

import numpy as np
import pytest

from support import ROOT, close, urdfs
from support.simulated import Tool, at_rest, save_posed

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
PYTHON = ROOT / "docs" / "python.md"


def examples(page, kind="python"):
    return re.findall(rf"```{kind}\n(.*?)```", page.read_text(), re.DOTALL)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run_and_links_lead_somewhere(page, monkeypatch):
    monkeypatch.chdir(ROOT)
    text, names = page.read_text(), {}
    for example in examples(page) if page != PYTHON else ():
        exec(example, names)
    links = re.findall(r"\]\(([^)#:]+)[#)]", text)
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_the_notebook_finds_the_push(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng, names = np.random.default_rng(0), {}
    tool = Tool.random(rng)
    wrenches, R, p = at_rest(rng, tool, 12)
    save_posed(tmp_path / "tour.csv", wrenches, R, p)
    wrenches[:, :3] += np.array([3, 0, -10]) @ R
    save_posed(tmp_path / "push.csv", wrenches, R, p, np.arange(12.0))
    exec(examples(PYTHON)[0], names)
    close(names["force"], [(3, 0, -10)] * 12, 0.2)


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
