"""This package as colcon installs it, for the tests that go through ROS's own tools."""

import atexit
import os
import shutil
import subprocess
import tempfile
from functools import cache
from pathlib import Path

from ament_index_python import get_packages_with_prefixes

from support import ROOT


@cache
def share():
    """Return the package's share folder. Unless it is sourced, build it and source it first."""
    if "wrench_tools" not in get_packages_with_prefixes():
        workspace = Path(tempfile.mkdtemp())
        atexit.register(shutil.rmtree, workspace)
        build = ["colcon", "build", "--paths", str(ROOT)]
        subprocess.run(build, cwd=workspace, check=True, capture_output=True, timeout=300)
        prefix = workspace / "install" / "wrench_tools"
        libraries = next(prefix.glob("**/*-packages"))
        for name, path in (("AMENT_PREFIX_PATH", prefix), ("PYTHONPATH", libraries)):
            os.environ[name] = os.pathsep.join(filter(None, [str(path), os.environ.get(name)]))
    return Path(get_packages_with_prefixes()["wrench_tools"], "share", "wrench_tools")
