"""A table's known columns with their units, and its rows as blocks of numbers."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice, product

import numpy as np

from wrench_tools.errors import WrenchToolsError, listed
from wrench_tools.recordings.cells import Numbers, plain_spaces, rows_of
from wrench_tools.recordings.columns import JOINT_FIELDS, Column, Joints, meaning, numbered_joints
from wrench_tools.recordings.dates import Dates, Seconds, is_clock_time, is_date, is_time_of_day
from wrench_tools.recordings.header import HEAD, find_header
from wrench_tools.recordings.options import Options
from wrench_tools.recordings.source import add_notes
from wrench_tools.recordings.title import Title
from wrench_tools.recordings.units import examples, factor_of, quantity_of
from wrench_tools.spatial.arrays import Array, Indices, Mask

_CELLS = 100_000  # in one block
_SUMMARY = re.compile(r"(total|sum|mean|average):?\s*", re.I)
_COMMENT = re.compile(r"%|#(?![A-Z][A-Z/0]+[!?]?\s*$)")  # a spreadsheet's #N/A is a bad cell


@dataclass(frozen=True)
class Block:
    """Rows of a table. `first` counts the rows before them, and `lines` has each row's line."""

    first: int
    lines: Indices
    columns: Sequence[Sequence[str]]

    def cells(self, index: int) -> list[str]:
        return [cell.strip() for cell in self.columns[index]]

    def filled(self, index: int) -> Mask:
        return np.fromiter(map(bool, map(str.strip, self.columns[index])), bool, len(self.lines))


class Sheet:
    """`groups[group][key]` is a column's index. The key is its role, after any joint or slot."""

    def __init__(
        self, lines: Iterator[str], options: Options, joints: Joints, arm: Sequence[str]
    ) -> None:
        head = list(islice(lines, HEAD))
        self.header = header = find_header(head, options.columns, joints)
        self.notes: list[str] = []
        self._options, self._joints, self._numbers = options, joints, Numbers(header.separator)
        self._dates: dict[int, Dates | None] = {}
        self._day_columns: dict[int, int] = {}  # by the column of the time of day
        self._rows = rows_of(chain(head[header.above :], lines), header.separator, header.above)
        found = {k: meaning(name, joints) for k, name in enumerate(header.names)}
        self.columns = {k: column for k, column in found.items() if column}
        arm = [j for end in header.layout.joints for j in joints if j.endswith(end)] or arm
        if numbered := numbered_joints(self.columns, arm):
            self.columns |= numbered
            self.note(f"the numbered columns are read as the joints {listed(arm)}, in that order")
        self.groups: dict[str, dict[str, int]] = {}
        self.twice: dict[int, int] = {}
        for k, column in self.columns.items():
            key = f"{column.joint or column.slot}/{column.role}".lstrip("/")
            if (first := self.groups.setdefault(column.group, {}).setdefault(key, k)) != k:
                self.twice[first] = k
        self._needed, self.stated_units = 0, options.stated_units
        self._assumed: dict[str, str] = {}  # by quantity: the title's unit, or else SI
        self._comments: dict[str, int] = {}  # below the first row, each with its first line

    def having(self, roles: Sequence[str], *, is_optional: bool = False) -> list[str]:
        """Return the groups with all these columns. One with most of them has a column missing."""
        whole = [group for group, found in self.groups.items() if all(r in found for r in roles)]
        for group, found in self.groups.items():
            lacking = [role for role in roles if role not in found]
            if not (whole or is_optional) and len(lacking) < len(roles) / 2:
                raise WrenchToolsError(
                    f"{group or 'the header'} lacks the column {listed(lacking)}. If it has "
                    f"another name, give --columns NAME={lacking[0]}"
                )
        return whole

    def use(self, indices: Sequence[int]) -> None:
        """Mark columns as needed. Each must have a meaning of its own, and be in every row."""
        names = self.header.names
        for k in indices:
            if k in self.twice:
                raise WrenchToolsError(
                    f"the columns {names[k]!r} and {names[self.twice[k]]!r} mean the same. "
                    f"Skip one by its number, as in --columns {self.twice[k] + 1}=-"
                )
        self._needed = max(self._needed, *(k + 1 for k in indices), 0)

    def factor(self, index: int, joint: str = "") -> float | None:
        """Return the factor that gives SI, or None if the table and the flags state no unit."""
        column = self.columns[index]._replace(joint=joint or self.columns[index].joint)
        quantity = column.quantity(self._joints)
        unit = quantity and (column.unit or self._shared_unit(column, quantity))
        if not unit:
            return None
        if not (factor := factor_of(quantity, unit)):
            raise WrenchToolsError(
                f"the column {self.header.names[index]!r} has the unit {unit!r}; known are "
                f"{listed(examples(quantity))}"
            )
        if quantity in ("length", "angle"):
            self.stated_units[quantity] = factor
        return factor

    def note(self, words: str) -> None:
        add_notes(self.notes, words)

    def blocks(self) -> Iterator[Block]:
        rows, count = self._whole_rows(), 0
        while part := list(islice(rows, max(_CELLS // len(self.header.names), 200))):
            lines, cells = zip(*part, strict=True)
            yield Block(count, np.array(lines), list(zip(*cells, strict=True)))
            count += len(part)
        if not count:
            raise WrenchToolsError("the table has no rows under known columns")
        self._numbers.check_thousands()
        self._check_comments()

    def numbers(self, block: Block, index: int) -> Array:
        return self._numbers.read(block.cells(index), block.lines, self.header.names[index])

    def times(self, block: Block, index: int) -> tuple[Seconds, bool]:
        """Return a time column, and whether the cells are dates."""
        cells, name = block.cells(index), self.header.names[index]
        if index not in self._dates and any(cells):
            first = next(filter(None, cells))
            self._dates[index] = Dates(name, self.note) if is_clock_time(first) else None
            if is_time_of_day(first) and (days := self._day_column(block, index)) is not None:
                self._day_columns[index] = days
        if dates := self._dates.get(index):
            if index in self._day_columns:
                cells = dates.with_days(cells, block.cells(self._day_columns[index]))
            return dates.read(cells, block.lines), True
        return self._numbers.read(cells, block.lines, name, np.longdouble), False

    def _day_column(self, block: Block, time: int) -> int | None:
        """Return the column named date, or else a column of dates just before the time."""
        for k, column in self.columns.items():
            if column.role == "date" and k != time:
                return k
        if time and self.header.names[time - 1] != "-" and is_date(block.cells(time - 1)[0]):
            self.note(f"the date is the column {self.header.names[time - 1]!r}")
            return time - 1
        return None

    def _shared_unit(self, column: Column, quantity: str) -> str:
        """Return the unit of --units, or that of another column of its kind, or the title's."""
        wrong_effort = "torque" if self._joints.get(column.joint) == "prismatic" else "force"
        for unit in self._options.units:
            is_wrong = quantity == "effort" and quantity_of(unit) == wrong_effort
            if factor_of(quantity, unit) and not is_wrong:
                return unit
        units = {
            factor_of(quantity, other.unit): other.unit
            for other in self.columns.values()
            if other.group == column.group
            and (other.role in JOINT_FIELDS) == (column.role in JOINT_FIELDS)
            and other.quantity(self._joints) == quantity != "time"
        }
        units.pop(None, None)
        if len(units) > 1:
            raise WrenchToolsError(
                f"{column.joint or column.role} has no unit, and the columns beside it have "
                f"{listed(units.values())}. Give its unit in the header, or with --units"
            )
        unit = next(iter(units.values()), "") or self.header.title.unit(quantity)
        if unit and factor_of(quantity, unit) != 1 and not self.header.layout.name:
            where = "another column" if units else "the title"
            self.note(f"each {quantity} without a unit is read in {unit}, as {where} says")
        if not units:
            self._assumed[quantity] = unit or examples(quantity)[0]
        return unit

    def _check_comments(self) -> None:
        """A comment or a cell below the first row comes too late to set a unit."""
        for (comment, line), quantity in product(self._comments.items(), self._assumed):
            unit = Title(comment).unit(quantity) or self._assumed[quantity]
            if factor_of(quantity, unit) != factor_of(quantity, self._assumed[quantity]):
                raise WrenchToolsError(
                    f"line {line} gives the {quantity} in {unit}, but the rows above it are in "
                    f"{self._assumed[quantity]}. Give the unit of all rows, as in --units '{unit}'"
                )

    def _whole_rows(self) -> Iterator[tuple[int, list[str]]]:
        """Yield the rows of data, each with a cell for each name."""
        names, written = self.header.names, list(self.header.written)
        count, start = len(names), next(filter(None, written), "").partition(" ")[0]
        width = max(k for k, name in enumerate(names) if name) + 1
        unit_columns = [k for k, name in enumerate(written) if re.search("(?i)units?$", name)]
        has_rows = False
        for line, cells in self._rows:
            if not (text := "".join(cells)).strip():
                continue
            if _COMMENT.match(cells[0]):
                if has_rows:  # a logger may write the same comment after each row
                    comment = re.sub(r"\d+", "1", self.header.separator.join(cells))
                    self._comments.setdefault(comment, line)
                continue
            if _SUMMARY.fullmatch(cells[0]):
                self.note(f"line {line} is left out: it is a {cells[0]!r} row")
                continue
            if start in text and list(map(plain_spaces, cells[:width])) == written[:width]:
                continue  # the header again, where two files were joined
            if len(cells) != count:
                if len(cells) < self._needed or "".join(cells[count:]).strip():
                    raise WrenchToolsError(
                        f"line {line} has {len(cells)} cells, but {width} are named"
                    )
                cells = (cells + [""] * count)[:count]
            for k in unit_columns:
                if quantity_of(cells[k]):
                    self._comments.setdefault(f"{written[k]}: {cells[k]}", line)
            has_rows = True
            yield line, cells
