"""Which files hold a bag's messages.

A recorder may split a bag into numbered parts, and compress each part that it has finished.
`metadata.yaml` lists them, but is missing if the recorder was killed.
"""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from wrench_tools.errors import WrenchToolsError, listed
from wrench_tools.files import naming, read_yaml

METADATA = "metadata.yaml"
_ROS2 = (".mcap", ".db3")
_PART = re.compile(
    r"(?P<part>.+\.(mcap|db3|bag|bag\.active))(\.zstd|-wal|-shm|-journal)?", re.DOTALL
)
_STEMS = (
    r"(?P<number>\d+)_(?P<series>.*)_(?P<date>\d{4}_\d\d_\d\d-\d\d_\d\d_\d\d)",  # from Lyrical on
    r"(?P<series>.*?)_?(?P<date>\d{4}(-\d\d){5})_(?P<number>\d+)",  # ROS 1
    r"(?P<series>.*)_(?P<number>\d+)(?P<date>)",
)
_MOST_METADATA = 32 * 2**20


def is_bag(path: Path) -> bool:
    return path.is_dir() or path.name == METADATA or bool(_PART.fullmatch(path.name))


def part_of(file: Path) -> Path:
    """Return the name of the part that a file belongs to: `a.db3` for `a.db3.zstd`."""
    match = _PART.fullmatch(file.name)
    return file.with_name(match["part"]) if match else file


class Name(NamedTuple):
    """What a part's name says. All parts of a bag have the same `series`."""

    series: Path
    number: int = 0
    date: str = ""

    @property
    def is_from_a_recorder(self) -> bool:
        """A user's own files may also be called `run_1` and `run_2`."""
        return bool(self.date) or self.series.stem == self.series.parent.resolve().name


def name_of(part: Path) -> Name:
    for stem in _STEMS:
        if match := re.fullmatch(rf"{stem}(?P<end>\.[a-z3.]+)", part.name):
            series = part.with_name(match["series"] + match["end"])
            return Name(series, int(match["number"]), match["date"])
    return Name(part)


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
            series.setdefault(name_of(path).series, set()).add(path)
    return [_in_order(each) for each in series.values()]


def parts_in(folder: Path) -> tuple[list[Path], list[str]]:
    """Return a folder's parts in their order, and a note for each thing that is left out."""
    with naming(folder):
        found = {part_of(file) for file in folder.iterdir() if _PART.fullmatch(file.name)}
    parts = _in_order(part for part in found if part.suffix in _ROS2)
    if not parts:
        raise WrenchToolsError(f"{folder} is a folder, but no bag: it has no .mcap or .db3 file")
    notes, expected = [], listed_parts(folder)
    if found.isdisjoint(expected):  # the files have been renamed
        if len(expected) > len(parts):
            notes.append(f"{folder} has only {len(parts)} of the {len(expected)} parts of its bag")
        return parts, notes
    # Stale metadata may lack the newest parts. Another date under a listed number is another bag.
    dates = {(name.series, name.number): name.date for name in map(name_of, expected)}
    ours = {series for series, _ in dates}
    others = []
    for part in parts:
        series, number, date = name_of(part)
        if series not in ours or dates.get((series, number), date) != date:
            others.append(part)
    if names := [part.name for part in others]:
        notes.append(f"{folder}: {listed(names)} is left out, because {METADATA} does not list it")
    if missing := [part.name for part in expected if part not in found]:
        notes.append(f"{folder} lacks {listed(missing)}, so those messages are left out")
    return [part for part in parts if part not in others], notes


def missing_parts(parts: Sequence[Path]) -> list[str]:
    """Return a note for each gap in the numbers of one recording, also at its start and its end."""
    notes: list[str] = []
    last: dict[Path, int] = {}
    for part in parts:
        series, number, _ = name_of(part)
        if number > (first := last.get(series, -1) + 1):
            hint = "" if first else ". Often only part 0 has /tf_static and the robot_description"
            notes.append(f"{_left_out(first, number - 1)} before {part}{hint}")
        last[series] = number
    expected = listed_parts(parts[-1].parent)
    if parts[-1] in expected[:-1]:
        first = name_of(parts[-1]).number + 1
        notes.append(f"{_left_out(first, name_of(expected[-1]).number)} after {parts[-1]}")
    return notes


def _left_out(first: int, last: int) -> str:
    return f"part {first} is left out" if first >= last else f"parts {first} to {last} are left out"


def _in_order(parts: Iterable[Path]) -> list[Path]:
    """The dates are in local time, which may go back. They count only if a number repeats."""
    names = {part: name_of(part) for part in parts}
    ordered = sorted(names, key=lambda p: (names[p].number, names[p].date, p))
    if len({name.number for name in names.values()}) < len(names):
        ordered.sort(key=lambda p: (names[p].date, [int(n) for n in re.findall(r"\d+", p.name)]))
    return ordered


def listed_parts(folder: Path) -> list[Path]:
    try:
        content = read_yaml(folder / METADATA, most=_MOST_METADATA)
        names = content["rosbag2_bagfile_information"]["relative_file_paths"]
        return [part_of(folder / Path(name).name) for name in names]
    except (OSError, ValueError, LookupError, TypeError, WrenchToolsError):
        return []  # the parts can be read without it
