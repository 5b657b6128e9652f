import os
from functools import partial
from uuid import uuid4

# Before NumPy loads. On a busy machine, its threads wait for each other a hundred times too long.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")

import pytest
from hypothesis import settings

from support import require
from wrench_tools import demo

# Before anything starts ROS: the tests' made-up robots must not reach a real one.
if worker := os.environ.get("PYTEST_XDIST_WORKER"):  # each needs its own, and none of the demo's
    DOMAIN = 20 + (4 * os.getppid() + int(worker.removeprefix("gw"))) % 40
else:
    DOMAIN = demo.spare_domain(os.getpid())
os.environ.update(demo.isolation(DOMAIN))

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _own_saved_state(monkeypatch):
    monkeypatch.setenv("ROS_HOME", os.path.join(os.environ["ROS_HOME"], uuid4().hex))


@pytest.fixture
def rig(tmp_path):
    require("rclpy")
    from support.rig import Rig

    with Rig(tmp_path) as rig:
        yield rig


@pytest.fixture(params=["model", "tf2"])
def cell(request, rig):
    """The small test arm, seen through each source of poses in turn."""
    if request.param == "tf2":
        require("tf2")
    from support.cell import Cell

    return Cell(rig, request.param)


@pytest.fixture(params=["process-model", "process-tf2", "node-model", "node-tf2"])
def play(request, tmp_path):
    """Plays a `Script` with some parameters, to each driver and with each source of poses."""
    from support import script

    driver, source = request.param.split("-")
    if driver == "process":
        return partial(script.through_process, folder=tmp_path, source=source)
    require(*["tf2"] * (source == "tf2"))
    return partial(script.through_node, rig=request.getfixturevalue("rig"), source=source)


if hasattr(pytest, "version_tuple"):  # from pytest 7 on

    @pytest.hookimpl(hookwrapper=True)
    def pytest_pycollect_makemodule(module_path, parent):
        """launch_testing imports each file here, where one file's skip would skip its folder."""
        outcome = yield
        if outcome.excinfo and outcome.excinfo[0] in (pytest.skip.Exception, pytest.fail.Exception):
            outcome.force_result(pytest.Module.from_parent(parent, path=module_path))
