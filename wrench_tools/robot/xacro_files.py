"""Running xacro, with `$(find package)` resolved also where there is no ROS.

A xacro file is a program, which may never end. So it runs in a process with limits: this script.
"""

import json
import os
import re
import signal
import subprocess
import sys
from collections.abc import Iterator, Mapping
from contextlib import redirect_stdout, suppress
from functools import cache
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from wrench_tools.errors import WrenchToolsError, import_optional, listed

_DEPTH = 3  # of the search below a folder: src/vendor/repository/package
_NOT_SOURCES = ("build", "install", "devel", "log")
_NOWHERE = "/package-not-found"
_MOST_SECONDS, _MOST_MB = 5.0, 512


def run_xacro(path: Path, arguments: Mapping[str, str]) -> str:
    """Return the URDF text."""
    import_optional("xacro", "pip install xacro")
    request = json.dumps([str(path), dict(arguments), _MOST_SECONDS], default=str).encode()
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))}
    done = subprocess.run(
        [sys.executable, __file__], input=request, stdout=subprocess.PIPE, env=environment
    )
    if done.returncode:
        raise WrenchToolsError(
            f"xacro did not finish within {_MOST_SECONDS:g} s of CPU time and {_MOST_MB} MB. Does "
            "a macro or a property repeat itself? If not, run xacro yourself, and give the URDF"
        )
    answer = json.loads(done.stdout)
    if "error" in answer:
        raise WrenchToolsError(answer["error"])
    return str(answer["urdf"])


def _answer() -> None:
    path, arguments, seconds = json.load(sys.stdin)
    with suppress(ImportError, ValueError):  # Windows has no limits, or a lower one holds already
        import resource

        signal.setitimer(signal.ITIMER_PROF, seconds)  # its signal ends the process
        resource.setrlimit(resource.RLIMIT_AS, (_MOST_MB * 2**20,) * 2)
    try:
        with redirect_stdout(sys.stderr):
            answer = json.dumps({"urdf": _expand(Path(path), arguments)})
    except WrenchToolsError as error:
        answer = json.dumps({"error": str(error)})
    except MemoryError:
        sys.exit(1)
    print(answer)


def _expand(path: Path, arguments: Mapping[str, str]) -> str:
    """A package is needed only if a file of it is read."""
    xacro = import_optional("xacro", "pip install xacro")
    substitutions: Any = import_optional("xacro.substitution_args", "pip install xacro")
    missing = []

    @cache
    def find(package: str) -> str:
        if folder := find_package(package, path):
            return str(folder)
        missing.append(package)
        return f"{_NOWHERE}/{package}"

    # xacro has no public way to add a place for packages.
    substitutions._eval_find = substitutions._eval_dict["find"] = find
    try:
        text = str(xacro.process_file(str(path), mappings=dict(arguments)).toxml())
    except Exception as error:  # xacro evaluates the file's own Python expressions
        cause = error
        while inner := getattr(cause, "exc", None):  # xacro wraps each error in its own
            cause = inner
        if isinstance(cause, MemoryError):
            raise cause from None
        if needed := [package for package in missing if f"{_NOWHERE}/{package}" in str(error)]:
            raise _not_found(needed) from error
        raise WrenchToolsError(f"xacro failed: {error}{_advice(path, str(error))}") from error
    # A path in the text, such as a mesh's, does no harm. Any other may be an optional include.
    if needed := [package for package in missing if f"{_NOWHERE}/{package}" not in text]:
        raise _not_found(needed)
    return text


def find_package(name: str, file: Path) -> Path | None:
    """Ask ROS, then look above the file, in ROS_PACKAGE_PATH, and beside the file's package."""
    with suppress(ImportError, LookupError, OSError, ValueError):
        from ament_index_python.packages import get_package_share_directory

        return Path(get_package_share_directory(name))
    above = list(file.resolve().parents)[:-1]  # the whole disk is not searched
    if own := next((each for each in above if (_package_name(each) or each.name) == name), None):
        return own
    given = [
        Path(each) for each in os.environ.get("ROS_PACKAGE_PATH", "").split(os.pathsep) if each
    ]
    start = next((k + 1 for k, each in enumerate(above) if _package_name(each)), 0)
    # The repository and the folder that holds it, or all up to a workspace's src.
    end = next(
        (k + 1 for k, each in enumerate(above) if k >= start and each.name == "src"), start + 2
    )
    for folder in (*given, *above[start : min(end, start + 4)]):
        found = sorted(
            {each.resolve() for each in _packages(folder) if _package_name(each) == name}
        )
        if len(found) > 1:
            raise WrenchToolsError(
                f"the package {name!r} is in {listed(map(str, found))}. Set ROS_PACKAGE_PATH to "
                "the right one"
            )
        if found:
            return found[0]
    return None


def _packages(folder: Path, depth: int = _DEPTH) -> Iterator[Path]:
    with suppress(OSError):  # a folder that may not be read
        if (folder / "package.xml").is_file():
            yield folder
        elif depth and not (folder / "COLCON_IGNORE").exists():
            for each in folder.iterdir():
                if not each.name.startswith(".") and each.name not in _NOT_SOURCES:
                    yield from _packages(each, depth - 1)


def _package_name(folder: Path) -> str:
    """A repository's folder often has another name than its package."""
    try:
        return ElementTree.parse(folder / "package.xml").findtext("name", "").strip()
    except (OSError, ElementTree.ParseError):
        return ""


def _not_found(packages: list[str]) -> WrenchToolsError:
    return WrenchToolsError(
        f"xacro needs the package {listed(packages)}. Put it beside this file's package, or set "
        "ROS_PACKAGE_PATH to the folder that holds it, or source the ROS workspace that has it"
    )


def _advice(path: Path, error: str) -> str:
    """A vendor's file often has an argument with no default, or with one that names no robot."""
    names = re.findall(r"<xacro:arg\s+name=\"([^\"]+)\"", path.read_text("utf-8", "replace"))
    if "Undefined substitution argument" not in error and not (names and "No such file" in error):
        return ""
    known = f". The file's arguments are {listed(dict.fromkeys(names))}" if names else ""
    return f"\nGive the robot's arguments with --xacro-args NAME=VALUE{known}"


if __name__ == "__main__":
    _answer()
