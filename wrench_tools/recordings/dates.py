"""Dates and clock times in a table's cells."""

import re
from calendar import month_name
from collections.abc import Callable, Sequence
from datetime import datetime, timedelta, timezone
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wrench_tools.errors import WrenchToolsError
from wrench_tools.spatial.arrays import Indices

Seconds = NDArray[Any]  # long doubles, which keep each nanosecond since 1970

_CLOCK = re.compile(r"(?:(\d+):)?(\d+):(\d\d)")
_FRACTION = re.compile(r"(?<=:\d\d)[.,](\d+)")
_DAY_AND_MONTH = re.compile(r"(\d\d?)([./-])(\d\d?)\2\d{2,4}\b")
# Hours ahead of UTC. Names with several meanings, such as CST, IST and BST, are left out.
_ZONES = {
    **{"WET": 0, "WEST": 1, "CET": 1, "CEST": 2, "MEZ": 1, "MESZ": 2, "EET": 2, "EEST": 3},
    **{"EST": -5, "EDT": -4, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7},
    **{"JST": 9, "KST": 9, "AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13},
}
_TIME_OF_DAY = re.compile(r"\d\d?:\d\d(:\d\d|\s*[AP]M)", re.I)
_NO_DATE = datetime(1970, 1, 1)
_DAYS_TO_1970 = (25_569, 719_529)  # as Excel and MATLAB count them
_DAYS_FROM_1970 = (10_957, 24_855)  # to the year 2000, and to the last day of a ROS stamp


def serial_of_1970(days: float) -> int:
    """Return the number of 1 January 1970 if `days` can be a serial date, and else 0."""
    first, last = _DAYS_FROM_1970
    return next((each for each in _DAYS_TO_1970 if first <= days - each < last), 0)


def may_be_days(times: Seconds) -> bool:
    """Say whether numbers look like serial dates, or like a spreadsheet's fractions of a day."""
    times = times[np.isfinite(times)]
    steps = np.diff(np.unique(times))
    if not len(steps):
        return False
    step, is_date = np.median(steps), bool(serial_of_1970(float(times[0])))
    if step < 0.9e-4:  # as seconds, faster than 10 kHz
        return is_date or bool(0.01 < times.min() <= times.max() < 2)
    are_whole_seconds = np.all(abs(times * 86_400 - np.rint(times * 86_400)) < 0.01)
    return is_date and bool(step < 2e-3 and are_whole_seconds)


def is_clock_time(cell: str) -> bool:
    return bool(re.search(r"\d:\d\d", cell))


def is_date(cell: str) -> bool:
    return bool(re.fullmatch(r"\d{4}([./-])\d\d?\1\d\d?", cell) or _DAY_AND_MONTH.fullmatch(cell))


def is_time_of_day(cell: str) -> bool:
    """Say whether the cell has the hour, but no date."""
    return bool(_TIME_OF_DAY.match(cell))


def _day(cell: str) -> str:
    """A date's cell may hold a clock time too, mostly 00:00:00, or a serial date."""
    if re.fullmatch(r"\d+", cell) and (start := serial_of_1970(float(cell))):
        return str(_NO_DATE.date() + timedelta(int(cell) - start))
    return re.sub(r"[ T]\d\d?:\d\d.*", "", cell)


class Dates:
    """Reads the cells of one column, from the first row on. Without a zone, a time is in UTC."""

    def __init__(self, name: str, note: Callable[[str], None]) -> None:
        self._name, self._note = name, note
        self._first_date: re.Match[str] | None = None
        self._last_text, self._last_seconds, self._passed = "", 0, 0
        self._last_day = ""
        self._zones: set[str] = set()
        self._unknown_zone = ""  # read as UTC

    def with_days(self, cells: Sequence[str], days: Sequence[str]) -> list[str]:
        """Put each row's date before its time. An empty date is that of the row above."""
        joined, plain = [], {day: _day(day) for day in set(days)}
        for cell, day in zip(cells, days, strict=True):
            self._last_day = plain[day] or self._last_day
            joined.append(f"{self._last_day} {cell}".strip() if cell else "")
        return joined

    def read(self, cells: Sequence[str], lines: Indices) -> Seconds:
        """An empty cell is NaN."""
        whole, parts = np.full(len(cells), np.nan, np.longdouble), np.zeros(len(cells))
        for row, cell in enumerate(cells):
            if fraction := _FRACTION.search(cell):
                parts[row] = float(f"0.{fraction[1]}")
            if text := _FRACTION.sub("", cell):
                try:
                    if text != self._last_text:  # parsing is slow, and many rows share a second
                        self._last_seconds = self._seconds(text, bool(fraction))
                except (ValueError, OverflowError) as error:
                    raise WrenchToolsError(
                        f"line {lines[row]}: {self._name} is {cell!r}, which is no clear time. "
                        "Write it as 2025-03-04 10:00:00.25, or in seconds"
                    ) from error
                if self._unknown_zone and len(self._zones) > 1:
                    raise WrenchToolsError(
                        f"line {lines[row]}: the time zone changes, and the offset of "
                        f"{self._unknown_zone} is not known. Write each zone as an offset, as in "
                        "2025-03-04 10:00:00-06:00"
                    )
                whole[row], self._last_text = self._last_seconds, text
        whole += parts
        return whole

    def _seconds(self, text: str, has_fraction: bool) -> int:
        if clock := _CLOCK.fullmatch(text):
            if clock[1] is None and not has_fraction:
                raise ValueError("10:30 can be hours or minutes")
            seconds = int(clock[1] or 0) * 3600 + int(clock[2]) * 60 + int(clock[3])
            return self._past_midnight(seconds, 86_400 if clock[1] else 3600)
        if not is_clock_time(text):
            raise ValueError("it has no time of day")
        from dateutil import parser  # only few tables need it

        # Python's own tzinfos would leave the choice of a named zone to this computer.
        time = parser.parse(
            re.sub(r"(UTC|GMT)(?=[-+]\d)", "", text),  # dateutil reads UTC+1 as -01:00
            default=_NO_DATE,
            dayfirst=self._is_day_first(text),
            tzinfos=self._offset,
        )
        seconds = round(time.replace(tzinfo=time.tzinfo or timezone.utc).timestamp())
        has_date = time.date() != _NO_DATE.date()
        return seconds if has_date else self._past_midnight(seconds % 86_400, 86_400)

    def _offset(self, zone: str | None, stated: int | None) -> int:
        """Return the seconds by which a time is ahead of UTC."""
        if zone or stated is not None:
            self._zones.add(zone or str(stated))
        if stated is not None or not zone:
            return stated or 0
        if zone not in _ZONES:
            self._unknown_zone = zone
            self._note(
                f"the offset of the time zone {zone} is not known, so the times are read as UTC. "
                "To match another table, write the zone as an offset, such as -06:00"
            )
        return 3600 * _ZONES.get(zone, 0)

    def _past_midnight(self, seconds: int, period: int) -> int:
        """A clock without a date starts again at 0."""
        if seconds + self._passed < self._last_seconds - 0.9 * period:
            self._passed += period
        return seconds + self._passed

    def _is_day_first(self, text: str) -> bool:
        if not (date := _DAY_AND_MONTH.match(text)):
            return False
        first = self._first_date = self._first_date or date
        is_day_first = first[2] == "." or int(first[1]) > 12
        if is_day_first or int(first[3]) > 12:
            return is_day_first
        # Within one day, the order of day and month does not change the time between two rows.
        if date[0] != first[0]:
            raise ValueError("either number can be the month")
        if int(date[1]) != int(date[3]):
            self._note(
                f"the date {date[0]} is read with the month first, as {int(date[3])} "
                f"{month_name[int(date[1])]}. If the day is first, write dates as YYYY-MM-DD"
            )
        return False
