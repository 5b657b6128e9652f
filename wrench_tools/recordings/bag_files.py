"""Which files hold a bag's messages.

A recorder may split a bag into parts, `name_0.mcap`, `name_1.mcap` and so on, and compress each
part that it has finished. `metadata.yaml` lists them, but is missing if the recorder was killed.
"""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from wrench_tools.errors import WrenchToolsError, listed
from wrench_tools.files import naming, read_yaml

METADATA = "metadata.yaml"
_ROS2 = (".mcap", ".db3")
_PART = re.compile(
    r"(?P<part>.+\.(mcap|db3|bag|bag\.active))(\.zstd|-wal|-shm|-journal)?", re.DOTALL
)
_NUMBER = re.compile(r"(_\d{4}(-\d\d){5})?_(?P<number>\d+)(?=\.[a-z3.]+$)")  # ROS 1 adds a date
_MOST_METADATA = 32 * 2**20


def is_bag(path: Path) -> bool:
    return path.is_dir() or path.name == METADATA or bool(_PART.fullmatch(path.name))


def part_of(file: Path) -> Path:
    """Return the name of the part that a file belongs to: `a.db3` for `a.db3.zstd`."""
    match = _PART.fullmatch(file.name)
    return file.with_name(match["part"]) if match else file


def series_of(part: Path) -> Path:
    """Return the name without its number, which all parts of a bag share."""
    return part.with_name(_NUMBER.sub("", part.name))


def number_of(part: Path) -> int:
    match = _NUMBER.search(part.name)
    return int(match["number"]) if match else 0


def folders_and_series(paths: Sequence[Path]) -> list[list[Path]]:
    """Group what the user named: a folder alone, or the parts of one name, each once and in order.

    A shell puts part 10 before part 2, and `bag/*` also names the metadata and compressed copies.
    """
    named = [path if path.is_dir() else part_of(path) for path in paths]
    named = [path.parent if path.name == METADATA else path for path in named]
    folders = {path.resolve() for path in named if path.is_dir()}
    series: dict[Path, set[Path]] = {}
    for path in named:
        if path.is_dir():
            series[path] = {path}
        elif path.parent.resolve() not in folders or path.suffix not in _ROS2:
            series.setdefault(series_of(path), set()).add(path)
    return [_in_order(each) for each in series.values()]


def parts_in(folder: Path) -> tuple[list[Path], list[str]]:
    """Return a folder's parts in their order, and a note for each thing that is left out."""
    with naming(folder):
        found = {part_of(file) for file in folder.iterdir() if _PART.fullmatch(file.name)}
    parts = _in_order(part for part in found if part.suffix in _ROS2)
    if not parts:
        raise WrenchToolsError(f"{folder} is a folder, but no bag: it has no .mcap or .db3 file")
    notes, expected = [], _listed_parts(folder)
    if found.isdisjoint(expected):  # the files have been renamed
        if len(expected) > len(parts):
            notes.append(f"{folder} has only {len(parts)} of the {len(expected)} parts of its bag")
        return parts, notes + missing_parts(parts)
    ours = {series_of(part) for part in expected}
    if others := [part.name for part in parts if series_of(part) not in ours]:
        notes.append(f"{folder}: {listed(others)} is left out, because {METADATA} does not list it")
    if missing := [part.name for part in expected if part not in found]:
        notes.append(f"{folder} lacks {listed(missing)}, so those messages are left out")
    return [part for part in parts if series_of(part) in ours], notes


def missing_parts(parts: Sequence[Path]) -> list[str]:
    """Return a note for each gap in the numbers, also one before the first part."""
    notes: list[str] = []
    last: dict[Path, int] = {}
    for part in parts:
        series, number = series_of(part), number_of(part)
        if is_named_after_its_folder(part):
            last.setdefault(series, -1)
        if number > (first := last.get(series, number) + 1):
            which = (
                f"part {first} is" if number == first + 1 else f"parts {first} to {number - 1} are"
            )
            hint = "" if first else ". Often only part 0 has /tf_static and the robot_description"
            notes.append(f"{which} left out before {part}{hint}")
        last[series] = number
    return notes


def is_named_after_its_folder(part: Path) -> bool:
    """That is how `ros2 bag record` names its parts."""
    return series_of(part).stem == part.parent.resolve().name


def _in_order(parts: Iterable[Path]) -> list[Path]:
    return sorted(parts, key=lambda part: ([int(n) for n in re.findall(r"\d+", part.name)], part))


def _listed_parts(folder: Path) -> list[Path]:
    try:
        content = read_yaml(folder / METADATA, most=_MOST_METADATA)
        names = content["rosbag2_bagfile_information"]["relative_file_paths"]
        return [part_of(folder / Path(name).name) for name in names]
    except (OSError, ValueError, LookupError, TypeError, WrenchToolsError):
        return []  # the parts can be read without it
