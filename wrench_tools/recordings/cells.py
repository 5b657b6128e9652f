"""A text file as rows of cells, and cells as numbers."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TextIO

import numpy as np
from numpy.typing import DTypeLike

from wrench_tools.errors import WrenchToolsError
from wrench_tools.files import decoded
from wrench_tools.spatial.arrays import Array, Indices

SEPARATORS = ("\t", ";", ",", "|", " ")
_LONGEST_LINE = 1_000_000  # characters
_NUMBER = re.compile(r"\s*[-+−]?((\d[\d.,]*|[.,]\d+)(e[-+]?\d+)?|nan|inf)\s*", re.I)
_THOUSANDS = re.compile(r"[-+−]?[1-9]\d{0,2}[.,]\d{3}")
_SPACES, _INVISIBLE = re.compile(r"[^\S\t\r\n]+"), re.compile("[\u200b\u2060\ufeff]")
_EXPORT, _UNPACK = "save the table in it as CSV", "unpack it, and give the table in it"
# How files that are no text begin, what they are, and what to do.
_OTHER_FILES = (
    (rb"PK\x03\x04.*(\[Content_Types\]|_rels/|docProps/|xl/|opendocument)", "a workbook", _EXPORT),
    (rb"\xd0\xcf\x11\xe0", "a workbook", _EXPORT),
    (rb"MATLAB \d\.\d MAT-file", "a MATLAB file", "save the table as CSV, with writetable"),
    (rb"\x89HDF|\x93NUMPY|PAR1|TDSm", "an HDF5, NumPy, Parquet or TDMS file", _EXPORT),
    (rb"PK\x03\x04|7z\xbc\xaf|Rar!\x1a|.{257}ustar[\0 ]", "an archive", _UNPACK),
    (rb"\x1f\x8b|BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd", "a compressed archive", _UNPACK),
    (rb"\x89MCAP|SQLite format|#ROSBAG", "a bag", "its name must end in .mcap, .db3 or .bag"),
)


@contextmanager
def open_lines(path: Path) -> Iterator[Iterator[str]]:
    with path.open("rb") as binary:
        start = binary.read(2**20)
        if binary.read(1):  # do not end inside a character of UTF-8
            start = re.sub(rb"[\xc0-\xff][\x80-\xbf]*\Z", b"", start)
    for pattern, kind, advice in _OTHER_FILES:
        if re.match(pattern, start[:2000], re.DOTALL):
            raise WrenchToolsError(f"this is {kind}, not a text table: {advice}")
    text, encoding = decoded(start)
    if "\0" in text[:2000]:
        raise WrenchToolsError("this is neither a text table nor a bag")
    with path.open(encoding=encoding, errors="replace", newline="") as file:
        yield _lines(file)


def _lines(file: TextIO) -> Iterator[str]:
    for number, line in enumerate(iter(lambda: file.readline(_LONGEST_LINE + 1), ""), 1):
        if len(line) > _LONGEST_LINE:
            raise WrenchToolsError(f"line {number} is longer than {_LONGEST_LINE:,} characters")
        yield line.lstrip("\ufeff")


def rows_of(lines: Iterable[str], separator: str, before: int) -> Iterator[tuple[int, list[str]]]:
    """Yield each row's line and its cells. `before` counts the lines above these."""
    if separator == " ":  # tabs separate too, and a unit stays with its name
        lines = (re.sub(r" (?=[\[(])", "", " ".join(line.split())) for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    try:
        for cells in reader:
            yield before + reader.line_num, cells
    except csv.Error as error:
        raise WrenchToolsError(f"line {before + reader.line_num}: {error}") from error


def split(line: str, separator: str) -> list[str]:
    return [plain_spaces(cell) for _, cells in rows_of([line], separator, 0) for cell in cells]


def plain_spaces(text: str) -> str:
    """Make each gap one plain space. Text from a web page or a PDF has others that look alike."""
    return _SPACES.sub(" ", _INVISIBLE.sub("", text)).strip()


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell))


class Numbers:
    """Reads decimal points or decimal commas, but not both: then one of them marks thousands."""

    def __init__(self, separator: str) -> None:
        self._separator, self._marks = separator, set[str]()
        self._has_decimals = False  # a mark that cannot be one of thousands
        self._doubt = ""

    def check_thousands(self) -> None:
        """After the last row: 1,500 and 1.500 are unclear in a table of whole numbers."""
        if self._doubt and not self._has_decimals:
            raise WrenchToolsError(
                f"{self._doubt}, in a column of whole numbers, so the mark may be one of "
                "thousands. Save the table without thousands separators, or with four decimals"
            )

    def read(
        self, cells: Sequence[str], lines: Indices, name: str, dtype: DTypeLike = float
    ) -> Array:
        """Return a column's numbers. An empty cell is NaN."""
        text = "\0".join(cells)
        marks = self._marks | {mark for mark in ".," if mark in text}
        if len(marks) < 2 and text.count("\0") < len(cells):
            with suppress(ValueError):
                numbers = np.array([cell or "nan" for cell in _plain(text).split("\0")], dtype)
                self._marks = marks
                if not self._has_decimals:
                    self._look_for_thousands(cells, lines, name)
                return numbers
        raise self._first_error(cells, lines, name)

    def _look_for_thousands(self, cells: Sequence[str], lines: Indices, name: str) -> None:
        marked = [k for k, cell in enumerate(cells) if "." in cell or "," in cell]
        self._has_decimals = not all(_THOUSANDS.fullmatch(cells[k]) for k in marked)
        # 9.807 is a plain number, but a format that writes 1.500 would write 12.000 too.
        odd = [k for k in marked if re.search(",|0$", cells[k]) or self._separator == ";"]
        if odd and not self._doubt and any(cell.lstrip("-").isdigit() for cell in cells):
            self._doubt = f"line {lines[odd[0]]}: {name} is {cells[odd[0]]!r}"

    def _first_error(self, cells: Sequence[str], lines: Indices, name: str) -> WrenchToolsError:
        for line, cell in zip(lines, cells, strict=True):
            self._marks.update(mark for mark in ".," if mark in cell)
            where = f"line {line}: {name} is {cell[:60]!r}"
            if len(self._marks) > 1 and is_number(cell):
                return WrenchToolsError(
                    f"{where}, but the table uses both points and commas. "
                    "Save it without thousands separators"
                )
            try:
                np.array([_plain(cell) or "nan"], np.longdouble)
            except ValueError:
                return WrenchToolsError(f"{where}, which is not a number")
        return WrenchToolsError(f"{name} holds something that is not a number")


def _plain(text: str) -> str:
    """Python would read 1_000 as a number."""
    return text.replace(",", ".").replace("−", "-").replace("_", "?")
