"""The time of each row of a table."""

import re
from collections.abc import Sequence

import numpy as np

from wrench_tools.errors import WrenchToolsError
from wrench_tools.frames.clock import Times
from wrench_tools.recordings.cells import is_number
from wrench_tools.recordings.dates import Seconds, is_clock_time, may_be_days, serial_of_1970
from wrench_tools.recordings.options import Options
from wrench_tools.recordings.sheet import Block, Sheet
from wrench_tools.recordings.units import TIME_UNITS
from wrench_tools.spatial.arrays import Mask

NO_TIME = 10**9  # rows without a time lie this far apart, so nothing is interpolated between them
_LATEST = 2**31  # seconds that a ROS stamp holds
_DAY = 86_400  # seconds
_FROM_1904 = 2_082_844_800  # seconds from LabVIEW's first day to 1970
_LABVIEW = (3.0e9, _FROM_1904 + _LATEST)  # from 1999 on
_YEAR_2000 = 946_684_800
_LONGEST_STEP = 100  # s. Nanoseconds since a start are as large as milliseconds since 1970


class RowTimes:
    """Chooses each group's clock: its own stamps, a shared column, or a rate."""

    def __init__(self, sheet: Sheet, options: Options, groups: Sequence[str]) -> None:
        self._sheet, self._options, self._groups = sheet, options, groups
        self._own = {
            group: index
            for group, found in sorted(sheet.groups.items())
            if (index := found.get("sec", found.get("stamp", found.get("t")))) is not None
        }
        self._shared = next(iter(self._own.values()), None)
        self._rate, self._first_count = options.rate, 0.0
        self._counter: int | None = None
        self._scales: dict[int, tuple[float, int]] = {}
        self._seconds: dict[int, Seconds] = {}
        sheet.use([self._index(group) or 0 for group in groups if self._shared is not None])

    @property
    def has_time(self) -> bool:
        return self._shared is not None or self._rate is not None

    def enter(self, block: Block) -> None:
        """Call this for each block, before `stamps`."""
        if not block.first:
            self._choose(block)
        self._block, self._seconds = block, {}

    def stamps(self, group: str, rows: Mask) -> Times:
        block, index = self._block, self._index(group)
        if index is None:
            seconds = self._counted()[rows]
        else:
            if index not in self._seconds:
                self._seconds[index] = self._read(index)
            seconds = self._seconds[index][rows]
        if (bad := ~(abs(seconds) < 4 * _LATEST)).any():
            raise WrenchToolsError(f"line {block.lines[rows][bad][0]} has no time")
        return np.rint(seconds * 10**9).astype(np.int64)

    def _index(self, group: str) -> int | None:
        """Use each stream's own stamps only if every stream has them."""
        has_own = all(each in self._own for each in (group, *self._groups))
        return self._own[group] if has_own else self._shared

    def _choose(self, block: Block) -> None:
        """Choose the time column or the rate, from the first rows."""
        sheet, layout = self._sheet, self._sheet.header.layout
        for group, index in list(self._own.items()):
            if index != self._shared and set(block.cells(index)) - {""} == {"0"}:
                del self._own[group]  # the driver left its stamps at 0
        if self._rate:
            self._own, self._shared = {}, None
        elif self._shared is None:
            self._shared = self._other_time_column(block)
        if self._shared is None and layout.rate:
            averaged = sheet.header.title.number(layout.averaged) if layout.averaged else None
            stated = sheet.header.title.number(layout.rate)
            self._rate = self._rate or (stated / (averaged or 1) if stated else None)
        if self._shared is None and self._rate and layout.counter:
            for index, name in enumerate(sheet.header.written):
                if re.fullmatch(layout.counter, name, re.I):
                    self._counter = index
                    self._first_count = sheet.numbers(block, index)[0]

    def _other_time_column(self, block: Block) -> int | None:
        """Take a column whose unit is a time, or one of dates, if it rises."""
        for index, column in self._sheet.columns.items():
            cells = block.cells(index)
            is_time = column.role in ("elapsed", "nanosec") or (
                column.role == "date" and is_clock_time(cells[0])
            )
            if is_time and _rises(cells):
                self._sheet.note(f"the time is the column {self._sheet.header.names[index]!r}")
                return index
        return None

    def _counted(self) -> Seconds:
        block = self._block
        counts = np.arange(block.first, block.first + len(block.lines), dtype=np.longdouble)
        if self._counter is not None:
            counts[:] = self._sheet.numbers(block, self._counter) - self._first_count
        counts /= self._rate or 10**9 / NO_TIME
        return counts

    def _read(self, index: int) -> Seconds:
        sheet, column = self._sheet, self._sheet.columns[index]
        times, is_date = sheet.times(self._block, index)
        if is_date:
            return times
        nanosec = sheet.groups[column.group].get("nanosec")
        if column.role == "sec" and nanosec is not None:
            return times + np.nan_to_num(sheet.times(self._block, nanosec)[0]) / 10**9
        if index not in self._scales and len(known := times[np.isfinite(times)]):
            self._scales[index] = self._scale(index, known)
        factor, start = self._scales.get(index, (1, 0))
        seconds = (times - start) * round(factor * 10**9) / 10**9
        if (late := np.isfinite(seconds) & (abs(seconds) > _LATEST)).any():
            raise WrenchToolsError(
                f"the time {times[late][0]:.0f} is too large for its unit: give --time-unit ms, us "
                "or ns, or --time-unit s for LabVIEW's seconds since 1904"
            )
        return seconds

    def _scale(self, index: int, times: Seconds) -> tuple[float, int]:
        """Return the seconds in one unit of a column, and its value at the start of 1970."""
        sheet, first = self._sheet, float(times[0])
        unit = sheet.header.layout.time_unit or self._options.time_unit
        unit = "ns" if sheet.columns[index].role == "nanosec" else unit
        factor = TIME_UNITS.get(unit) or sheet.factor(index)
        are_whole, steps = not (times % 1).any(), np.diff(np.unique(times))
        # Whole numbers of this size are as likely to be microseconds.
        if _LABVIEW[0] < first < _LABVIEW[1] and (factor == 1 or not (factor or are_whole)):
            sheet.note("the time is read as LabVIEW's, in seconds since 1904")
            return 1, _FROM_1904
        if factor:
            return factor, serial_of_1970(first) if factor == _DAY else 0
        for factor in TIME_UNITS.values():
            is_quick = not len(steps) or np.median(steps) * factor < _LONGEST_STEP
            if _YEAR_2000 < first * factor < _LATEST and is_quick:
                return factor, 0
        other = sheet.header.title.mentioned("time") if are_whole and len(steps) else ""
        if other := "days" if may_be_days(times) else other:
            raise WrenchToolsError(
                f"the time may be in seconds or in {other}: give --time-unit s or --units {other}"
            )
        return 1, 0


def _rises(cells: Sequence[str]) -> bool:
    if is_clock_time(cells[0]) or len(cells) == 1:
        return True
    numbers = [cell.replace(",", ".") for cell in cells if is_number(cell)]
    steps = np.diff([float(each) for each in numbers if re.fullmatch(r"[^.−]*\.?[^.−]*", each)])
    return bool(np.sum(steps > 0) > 2 * np.sum(steps < 0))
