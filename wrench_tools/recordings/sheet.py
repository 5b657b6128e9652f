"""A table's known columns with their units, and its rows as blocks of numbers."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, islice

import numpy as np

from wrench_tools.errors import WrenchToolsError, listed
from wrench_tools.recordings.cells import Numbers, plain_spaces, rows_of
from wrench_tools.recordings.columns import Column, Joints, meaning
from wrench_tools.recordings.dates import Dates, Seconds, is_clock_time, is_date, is_time_of_day
from wrench_tools.recordings.header import HEAD, find_header
from wrench_tools.recordings.options import Options
from wrench_tools.recordings.source import add_notes
from wrench_tools.recordings.title import QUANTITIES, Title
from wrench_tools.recordings.units import examples, factor_of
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

    def __init__(self, lines: Iterator[str], options: Options, joints: Joints) -> None:
        head = list(islice(lines, HEAD))
        self.header = header = find_header(head, options.columns, joints)
        self.notes: list[str] = []
        self._options, self._joints, self._numbers = options, joints, Numbers()
        self._dates: dict[int, Dates | None] = {}
        self._day_columns: dict[int, int] = {}  # by the column of the time of day
        self._rows = rows_of(chain(head[header.above :], lines), header.separator, header.above)
        found = {k: meaning(name, joints) for k, name in enumerate(header.names)}
        self.columns = {k: column for k, column in found.items() if column}
        self.groups: dict[str, dict[str, int]] = {}
        self._twice: dict[int, int] = {}
        for k, column in self.columns.items():
            key = f"{column.joint or column.slot}/{column.role}".lstrip("/")
            if (first := self.groups.setdefault(column.group, {}).setdefault(key, k)) != k:
                self._twice[first] = k
        self._needed = 0
        self._assumed: dict[str, str] = {}  # by quantity: the title's unit, or else SI
        self._late_units: dict[tuple[str, str], int] = {}  # the line of a quantity and its unit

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
            if k in self._twice:
                raise WrenchToolsError(
                    f"the columns {names[k]!r} and {names[self._twice[k]]!r} mean the same. "
                    f"Skip one by its number, as in --columns {self._twice[k] + 1}=-"
                )
        self._needed = max(self._needed, *(k + 1 for k in indices), 0)

    def factor(self, index: int, joint: str = "") -> float | None:
        """Return the factor that gives SI, or None if the table and the flags state no unit."""
        column = self.columns[index]
        quantity = column._replace(joint=joint or column.joint).quantity(self._joints)
        unit = quantity and (column.unit or self._shared_unit(column, quantity))
        if not unit:
            return None
        if not (factor := factor_of(quantity, unit)):
            raise WrenchToolsError(
                f"the column {self.header.names[index]!r} has the unit {unit!r}; known are "
                f"{listed(examples(quantity))}"
            )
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
        self.notes += self._numbers.doubts()
        self._note_late_units()

    def numbers(self, block: Block, index: int) -> Array:
        return self._numbers.read(block.cells(index), block.lines, self.header.names[index])

    def times(self, block: Block, index: int) -> tuple[Seconds, bool]:
        """Return a time column, and whether the cells are dates."""
        cells, name = block.cells(index), self.header.names[index]
        if index not in self._dates and any(cells):
            first = next(filter(None, cells))
            self._dates[index] = Dates(name) if is_clock_time(first) else None
            if is_time_of_day(first) and (days := self._day_column(block, index)) is not None:
                self._day_columns[index] = days
        if dates := self._dates.get(index):
            if index in self._day_columns:
                cells = dates.with_days(cells, block.cells(self._day_columns[index]))
            seconds = dates.read(cells, block.lines)
            if zone := dates.unknown_zone:
                self.note(
                    f"the offset of the time zone {zone} is not known, so the times are read as "
                    "UTC. To match another table, write the zone as an offset, such as -06:00"
                )
            return seconds, True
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
        """Return the unit that another column of its kind states, or --units, or the title."""
        units = defaultdict(str)
        for other in self.columns.values():
            is_alike = (other.group, bool(other.joint)) == (column.group, bool(column.joint))
            if is_alike and other.quantity(self._joints) == quantity != "time":
                units[factor_of(quantity, other.unit)] = other.unit
        units.pop(None, None)
        given = next((unit for unit in self._options.units if factor_of(quantity, unit)), "")
        if given:
            return given
        if len(units) > 1:
            raise WrenchToolsError(
                f"{column.joint or column.role} has no unit, and the columns beside it have "
                f"{listed(units.values())}. Give its unit in the header, or with --units"
            )
        title = self.header.title
        unit = next(iter(units.values()), "") or title.unit(quantity)
        if unit and factor_of(quantity, unit) != 1 and not self.header.layout.name:
            where = "another column" if units else "the title"
            self.note(f"each {quantity} without a unit is read in {unit}, as {where} says")
        elif not unit and (other_unit := title.mentioned(quantity)):
            self.note(
                f"the title mentions {other_unit}, but each {quantity} is read in "
                f"{examples(quantity)[0]}. If that is wrong, give --units {other_unit}"
            )
        elif not unit and quantity == "force" and (word := title.unknown_force_unit()):
            self.note(
                f"the title gives the unit {word!r}, but each force is read in N. If that is "
                "wrong, give --units, as in --units kgf, or the factors in input.scale"
            )
        if not units:
            self._assumed[quantity] = unit or examples(quantity)[0]
        return unit

    def _look_for_units(self, line: int, comment: str) -> None:
        """Keep the units of a comment below the first row. The rows above it are read already."""
        for quantity, unit in _units_of(re.sub(r"\d+", "1", comment)):
            self._late_units.setdefault((quantity, unit), line)

    def _note_late_units(self) -> None:
        for (quantity, unit), line in self._late_units.items():
            assumed = self._assumed.get(quantity)
            if assumed and factor_of(quantity, unit) != factor_of(quantity, assumed):
                self.note(
                    f"line {line} mentions {unit}, but a comment below the first row sets no "
                    f"unit: each {quantity} is read in {assumed}. If that is wrong, give --units "
                    f"{unit if factor_of(quantity, unit) else 'with the right unit'}"
                )

    def _whole_rows(self) -> Iterator[tuple[int, list[str]]]:
        """Yield the rows of data, each with a cell for each name."""
        names, written = self.header.names, list(self.header.written)
        count, start = len(names), next(filter(None, written), "").partition(" ")[0]
        width = max(k for k, name in enumerate(names) if name) + 1
        has_rows = False
        for line, cells in self._rows:
            if not (text := "".join(cells)).strip():
                continue
            if _COMMENT.match(cells[0]):
                if has_rows:
                    self._look_for_units(line, self.header.separator.join(cells))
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
            has_rows = True
            yield line, cells


@lru_cache(maxsize=256)  # a logger may write the same comment after each row
def _units_of(comment: str) -> list[tuple[str, str]]:
    """Return each quantity for which the comment names a unit, with that unit."""
    title, found = Title(comment), []
    for quantity in QUANTITIES:
        try:
            found.append((quantity, title.unit(quantity) or title.mentioned(quantity)))
        except WrenchToolsError:
            found.append((quantity, "an unknown unit"))
    found.append(("force", title.unknown_force_unit()))
    return [(quantity, unit) for quantity, unit in found if unit]
