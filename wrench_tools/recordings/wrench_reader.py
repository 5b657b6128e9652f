"""Reads a table's wrenches, and undoes what its logger did: counts, a sign or another point."""

from collections.abc import Sequence
from itertools import compress

import numpy as np
from scipy.spatial.transform import Rotation

from wrench_tools.errors import WrenchToolsError
from wrench_tools.recordings.columns import CONVENTION, POSITION, ROTATION_VECTOR, WRENCH
from wrench_tools.recordings.layouts import TCP_OFFSET
from wrench_tools.recordings.row_times import RowTimes
from wrench_tools.recordings.sheet import Block, Sheet
from wrench_tools.recordings.stream_readers import StreamReader
from wrench_tools.recordings.tracks import Stream, Track
from wrench_tools.recordings.units import COUNTS, NO_COUNTS
from wrench_tools.spatial.convention import CHOICES

# Ranges for the largest force of a whole log, in N.
_POSSIBLE = (0.002, 1e5)
_USUAL = (0.25, 5000.0)
_NOT_AT_FLANGE = "--columns 'tcp_offset_*=-'"


class WrenchReader(StreamReader):
    def __init__(self, sheet: Sheet, group: str, units: Sequence[str]) -> None:
        super().__init__(sheet, group, WRENCH)
        self._units = units
        title = sheet.header.title
        self._counts = [title.number(f"Counts per Unit {each}") for each in ("Force", "Torque")]
        self._has_decimals = False
        self.facts: dict[int, dict[str, str]] = {}  # of the convention, from each row on
        self._rotation = self._reader_of(group, ROTATION_VECTOR)
        self._offset = self._reader_of(TCP_OFFSET, POSITION + ROTATION_VECTOR)

    @property
    def has_tcp_offset(self) -> bool:
        return any(b.values.any() for b in self._offset.stream.blocks()) if self._offset else False

    def read(self, block: Block, times: RowTimes) -> None:
        self._read_facts(block, len(self.stream))
        super().read(block, times)
        for reader in filter(None, [self._rotation, self._offset]):
            reader.read(block, times)
        for index in self._indices if any(self._counts) else ():
            self._has_decimals = self._has_decimals or self._shows_decimals(block, index)

    def in_si(self) -> Stream:
        factors = np.full(6, -1.0 if self._sheet.header.layout.negated else 1.0)
        if any(self._counts) and self._holds_counts():
            if not all(self._counts):
                raise WrenchToolsError(
                    f"the title has no Counts per Unit {'Torque' if self._counts[0] else 'Force'}. "
                    f"Add the line, or give --units {NO_COUNTS} and the factors in input.scale"
                )
            factors /= np.repeat([count or 1 for count in self._counts], 3)
            self._sheet.note(
                "the wrenches are read as counts, and divided by the title's counts per unit. "
                f"If they are divided already, give --units {NO_COUNTS}"
            )
        elif any(self._counts):
            self._sheet.note(
                "the wrenches are not divided by the title's counts per unit. If they are "
                f"counts, give --units {COUNTS}"
            )
        elif COUNTS in self._units:
            raise WrenchToolsError(
                f"--units {COUNTS} needs the lines 'Counts per Unit Force: …' and 'Counts per Unit "
                "Torque: …' in the title. Add them, or give the factors in input.scale"
            )
        elif self._sheet.header.layout.counter:
            self._sheet.note(
                "if it holds counts, only the title's Counts per Unit lines or input.scale "
                "convert them"
            )
        if np.all(factors == 1):
            return self.stream
        return Stream(6, (Track(b.stamps, b.values * factors) for b in self.stream.blocks()))

    def about_tcp(self, wrenches: Stream) -> Stream:
        """Move an RTDE log's torque from the flange, where an e-Series robot gives it."""
        if TCP_OFFSET not in self._sheet.groups:
            self._sheet.note(
                "without tcp_offset, the torque is read as about the TCP. An e-Series robot gives "
                "it about the flange: record tcp_offset too, unless the TCP is zero"
            )
            return wrenches
        if self._offset and not self.has_tcp_offset:
            return wrenches
        streams = [wrenches, *(each.stream for each in (self._rotation, self._offset) if each)]
        if list(map(len, streams)) != [len(wrenches)] * 3:
            raise WrenchToolsError(
                "to move the torque from the flange to the TCP, each row needs actual_TCP_pose and "
                "tcp_offset, with six columns each. With actual_q, give --urdf and --frame tool0. "
                f"To leave the torque as it is, give {_NOT_AT_FLANGE}"
            )
        self._sheet.note(
            "the torque is moved by tcp_offset from the flange, where an e-Series robot gives it, "
            f"to the TCP. A CB3 gives it about the TCP already: for a CB3, give {_NOT_AT_FLANGE}"
        )
        return Stream(6, map(_shifted, *(stream.blocks() for stream in streams)))

    def _read_facts(self, block: Block, row: int) -> None:
        """Without axes and about, a column named sign or weight may be the user's own."""
        found = self._sheet.groups[self.group]
        is_ours = {"axes", "about"} <= found.keys()
        columns = [
            [(fact, cell.lower() if fact in CHOICES else cell.removeprefix("'")) for cell in cells]
            for fact in CONVENTION
            if fact in found and (cells := block.cells(found[fact]))
        ]
        for k, pairs in enumerate(
            compress(zip(*columns, strict=True), block.filled(found["fx"])), row
        ):
            facts = {f: cell for f, cell in pairs if is_ours or cell in CHOICES.get(f, ())}
            if facts != next(reversed(self.facts.values()), {}):
                self.facts[k] = facts

    def _reader_of(self, group: str, roles: tuple[str, ...]) -> StreamReader | None:
        sheet = self._sheet
        if sheet.header.layout.in_base_axes and group in sheet.having(roles, is_optional=True):
            return StreamReader(sheet, group, roles)
        return None

    def _shows_decimals(self, block: Block, index: int) -> bool:
        """ATI's program writes 10 N as 10.0. In another table, that may be 10 counts."""
        if self._sheet.header.layout.name:
            return not set(".,").isdisjoint("".join(block.columns[index]))
        return bool(np.any(np.nan_to_num(self._sheet.numbers(block, index)) % 1))

    def _holds_counts(self) -> bool:
        """The title is the same for counts and for units, so judge the numbers' form and size."""
        if COUNTS in self._units or NO_COUNTS in self._units:
            return COUNTS in self._units
        sizes = (np.nan_to_num(abs(block.values), posinf=0) for block in self.stream.blocks())
        peaks = np.max([each.max(axis=0) for each in sizes], axis=0)
        peak = float(peaks[:3].max() or peaks.max())
        divided = peak / (self._counts[0] or self._counts[1] or 1)
        if self._has_decimals:  # counts get them too, if a program averages them or saves floats
            may_be_counts = peak > _USUAL[1]
            may_be_units = peak <= _POSSIBLE[1]
        else:
            may_be_counts = divided > _POSSIBLE[0]
            may_be_units = divided < _USUAL[0] and peak <= _USUAL[1]
        if may_be_counts and may_be_units:
            raise WrenchToolsError(
                "the wrenches may be counts, or be divided already. The largest force is "
                f"{divided:.3g} N in the first case, and {peak:.6g} N in the second. "
                f"Give --units {COUNTS} or --units {NO_COUNTS}"
            )
        return may_be_counts


def _shifted(wrench: Track, tcp_rotation: Track, offset: Track) -> Track:
    base_R_tcp = Rotation.from_rotvec(tcp_rotation.values.copy())
    flange_R_tcp = Rotation.from_rotvec(offset.values[:, 3:].copy())
    lever = base_R_tcp.apply(flange_R_tcp.apply(offset.values[:, :3].copy(), inverse=True))
    force, torque = wrench.values[:, :3], wrench.values[:, 3:]
    return Track(wrench.stamps, np.hstack([force, torque - np.cross(lever, force)]))
