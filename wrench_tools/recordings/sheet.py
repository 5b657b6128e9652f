"""A text table as people save it, as columns of numbers."""

import csv
import re
from array import array
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from math import nan
from pathlib import Path

import numpy as np

from wrench_tools.errors import WrenchToolsError
from wrench_tools.recordings.columns import (
    GRAVITY,
    POSITION,
    QUATERNION,
    WRENCH,
    Column,
    is_unit,
    meaning,
)
from wrench_tools.spatial.arrays import Array, Indices, Mask

_HEAD = 100  # lines in which the header must stand
_SEPARATORS = ("\t", ";", ",", "|", " ")
_NUMBER = re.compile(r"\s*[-+−]?(\d[\d.,]*|[.,]\d+)([eE][-+]?\d+)?\s*")
_COMMENT = re.compile(r"%|#(?![A-Z][A-Z/0]+[!?]?$)")  # a spreadsheet's #N/A is a bad cell
_ECHO = ("sec", "nanosec", "frame_id")


@dataclass(frozen=True)
class Sheet:
    """Empty cells are NaN, and false in `filled`. `lines` has each row's line in the file."""

    columns: list[Column]
    values: Array
    filled: Mask
    lines: Indices
    frames: dict[str, str]  # each group's frame_id
    negated: bool


def read_sheet(path: Path, given: Sequence[str], joints: Collection[str]) -> Sheet:
    with path.open(encoding="utf-8-sig", newline="") as file:
        head = list(islice(file, _HEAD))
        start, separator, names, is_header = _layout(head, given, joints)
        below = "".join(head[start + 1 : start + 2])
        if is_header and (with_units := _with_units(names, _split(below, separator), joints)):
            names, start = with_units, start + 1
        meanings = [meaning(name, joints) for name in names]
        twice = [n for n, m in zip(names, meanings, strict=True) if m and meanings.count(m) > 1]
        if twice:
            raise WrenchToolsError(f"the columns {twice[0]!r} and {twice[-1]!r} mean the same")
        rows = _rows(chain(head[start + is_header :], file), separator, start + is_header)
        # force_torque_tools marks its comments with %, and stores the negative of each reading.
        negated = head[0].lstrip().startswith("%") and tuple(names) == GRAVITY + WRENCH
        return _fill(rows, names, meanings, negated)


def _layout(
    head: list[str], given: Sequence[str], joints: Collection[str]
) -> tuple[int, str, Sequence[str], bool]:
    """Return the table's first line, the separator, the names, and whether it is a header."""
    data = {index: found for index, line in enumerate(head) if (found := _as_data(line))}
    widths = Counter((separator, len(cells)) for separator, cells in data.values())
    separator, width = widths.most_common(1)[0][0] if data else (",", 0)
    if not given:
        others = (index for index in range(len(head)) if index not in data)
        headers = [(*_as_header(head[index], joints), index) for index in others]
        score, names, in_header, index = max(headers, key=lambda h: h[0], default=(0, [], "", 0))
        if score >= 3:
            return index, in_header or separator, names, True
    if not data:
        raise WrenchToolsError(f"there is no table of numbers in the first {_HEAD} lines")
    # A title may hold numbers too, but not as many as the rows.
    start = next(index for index, (_, cells) in data.items() if len(cells) >= width - 1)
    return start, separator, given or _unnamed(head[0], data[start][1]), False


def _as_data(line: str) -> tuple[str, list[str]] | None:
    """Return the separator and the cells, if the line is mostly numbers."""
    if line.lstrip().startswith(("#", "%")):
        return None
    words = line.split()
    has_decimal_commas = len(words) > 2 and all(
        re.fullmatch(r"[-+]?\d+(,\d[\deE+-]*)?", w) for w in words
    )
    for separator in _SEPARATORS:
        cells = _split(line, separator)
        count = sum(bool(_NUMBER.fullmatch(cell)) for cell in cells)
        is_numeric = count >= max(3, sum(map(bool, cells)) / 3)
        if is_numeric and not (separator == "," and has_decimal_commas):
            return separator, cells
    return None


def _as_header(line: str, joints: Collection[str]) -> tuple[int, list[str], str]:
    """Return how many names are known, the names, and the separator (none for a comment)."""
    commented = line.lstrip().startswith(("#", "%"))
    text = re.sub(r"^\[(.*)\]$", r"\1", line.strip().lstrip("#% ")) if commented else line
    splits = [
        (_split(text, separator), "" if commented else separator) for separator in _SEPARATORS
    ]
    scored = [(sum(_is_known(name, joints) for name in each[0]), *each) for each in splits]
    return max(scored, key=lambda each: each[0])


def _with_units(names: Sequence[str], cells: list[str], joints: Collection[str]) -> list[str]:
    """Join the names with the row below them, if that holds their units."""
    units = [cell.strip("[]()") for cell in cells]
    if len(units) != len(names) or any(_NUMBER.fullmatch(unit) for unit in units):
        return []
    joined = [f"{name} [{unit}]" if unit else name for name, unit in zip(names, units, strict=True)]
    known = (is_unit(name, unit, joints) for name, unit in zip(names, units, strict=True))
    return joined if sum(known) >= 3 else []


def _is_known(name: str, joints: Collection[str]) -> bool:
    try:
        return len(name) < 300 and meaning(name, joints) is not None
    except WrenchToolsError:
        return True


def _unnamed(first_line: str, cells: list[str]) -> Sequence[str]:
    """Name the columns of the two tools that write no header."""
    if first_line.lstrip().startswith("%") and len(cells) == 9:
        return GRAVITY + WRENCH
    if len(cells) > 3 and cells[0].isdigit() and cells[1].isdigit():  # ros2 topic echo --csv
        texts = [cell for cell in cells[2:] if not _NUMBER.fullmatch(cell) and cell != "nan"]
        if texts == cells[2:3] and len(cells) in (9, 10):
            return _ECHO + (WRENCH if len(cells) == 9 else POSITION + QUATERNION)
        if joints := [text for text in texts[1:] if text]:
            fields = [
                f"{j}/{field}" for field in ("position", "velocity", "effort") for j in joints
            ]
            return (*_ECHO, *"-" * len(joints), *fields)[: len(cells)]
    raise WrenchToolsError(
        "no header names the columns. Name them with --columns, as in "
        "--columns t fx fy fz tx ty tz qx qy qz qw"
    )


def _split(line: str, separator: str) -> list[str]:
    return next((cells for _, cells in _rows([line], separator, 0)), [])


def _rows(lines: Iterable[str], separator: str, before: int) -> Iterator[tuple[int, list[str]]]:
    if separator == " ":  # a unit stays with its name
        lines = (re.sub(r"\s+(?=[\[(])", "", line.strip()) for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    try:
        for cells in reader:
            yield before + reader.line_num, [cell.strip() for cell in cells]
    except csv.Error as error:
        raise WrenchToolsError(f"line {before + reader.line_num}: {error}") from error


def _fill(
    rows: Iterable[tuple[int, list[str]]],
    names: Sequence[str],
    meanings: list[Column | None],
    negated: bool,
) -> Sheet:
    used = {k: each for k, each in enumerate(meanings) if each and each.role != "frame_id"}
    labels = {k: each.group for k, each in enumerate(meanings) if each and each.role == "frame_id"}
    values, filled, lines, number = array("d"), bytearray(), array("q"), _Numbers()
    frames: dict[str, str] = {}
    width = max(k for k, name in enumerate(names) if name) + 1
    for line, cells in rows:
        if not any(cells) or _COMMENT.match(cells[0]) or cells[:width] == list(names[:width]):
            continue
        if len(cells) <= max(used, default=0) or any(cells[len(names) :]):
            raise WrenchToolsError(f"line {line} has {len(cells)} cells, but {width} are named")
        values.extend([number(cells[k], line, names[k]) if cells[k] else nan for k in used])
        filled.extend([bool(cells[k]) for k in used])
        lines.append(line)
        for k, group in labels.items():
            if any(cells[k : k + 1]) and frames.setdefault(group, cells[k]) != cells[k]:
                raise WrenchToolsError(f"line {line}: the frame changes to {cells[k]!r}")
    if not lines or not used:
        raise WrenchToolsError("the table has no rows under known columns")
    table = np.frombuffer(values).reshape(len(lines), -1)
    has = np.frombuffer(filled, bool).reshape(table.shape)
    return Sheet(list(used.values()), table, has, np.array(lines), frames, negated)


class _Numbers:
    """Reads decimal points or decimal commas, but not both: then one of them marks thousands."""

    def __init__(self) -> None:
        self._marks: set[str] = set()

    def __call__(self, cell: str, line: int, name: str) -> float:
        self._marks.update(mark for mark in ".," if mark in cell)
        try:
            value = float(cell.replace(",", ".").replace("−", "-").replace("_", "?"))
        except ValueError:
            raise WrenchToolsError(
                f"line {line}: {name} is {cell!r}, which is not a number"
            ) from None
        if len(self._marks) > 1:
            raise WrenchToolsError(
                f"line {line}: {name} is {cell!r}, but the table uses both points and commas. "
                "Save it without thousands separators"
            )
        return value
