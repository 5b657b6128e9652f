"""Finding a table's header among the first lines, and giving its columns our names."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from wrench_tools.errors import WrenchToolsError
from wrench_tools.recordings.cells import SEPARATORS, is_number, plain_spaces, split
from wrench_tools.recordings.columns import Joints, meaning, name_and_unit
from wrench_tools.recordings.layouts import LAYOUTS, Layout, echoed, layout_of
from wrench_tools.recordings.title import Title, named_units
from wrench_tools.recordings.units import quantity_of

HEAD = 100  # lines in which the header must stand
_VENDORS_NAMES = {name.lower() for layout in LAYOUTS for name in layout.names}


@dataclass(frozen=True)
class Header:
    """`written` are the names in the file, and `names` ours, with their units. "-" is skipped."""

    separator: str
    above: int  # lines before the first row
    written: Sequence[str]
    names: Sequence[str]
    title: Title
    layout: Layout


def find_header(head: Sequence[str], given: Sequence[str], joints: Joints) -> Header:
    """`given` is --columns: a name for each column, or OLD=NEW for some."""
    renames = [word for word in given if "=" in word]
    in_order = [word for word in given if "=" not in word]
    rows = {index: found for index, line in enumerate(head) if (found := _as_row(line))}
    widths = Counter((separator, len(cells)) for separator, cells in rows.values())
    separator, width = widths.most_common(1)[0][0] if rows else (",", 0)
    if separator == "\t" and (" ", width) in widths:  # some rows have spaces too
        separator = " "
    # A title may hold numbers too, but not as many as the rows.
    first = next((index for index, (_, cells) in rows.items() if len(cells) >= width - 1), None)
    header = _written_header(head, first, separator, renames, joints)
    if header and not in_order:
        names = [header.layout.our_name(name) for name in header.names]
        return replace(header, names=_renamed(header.written, names, renames))
    if first is None:
        raise WrenchToolsError(f"there is no table of numbers in the first {HEAD} lines")
    title, layout, names = Title(plain_spaces("".join(head[:first]))), Layout(), list(in_order)
    if header and len(header.names) >= len(in_order):  # its units and its layout still hold
        title, layout = header.title, header.layout
        names = [_with_unit_of(old, new) for old, new in zip(header.names, names, strict=False)]
    elif not in_order:
        cells = rows[first][1] if rows[first][1][-1] else rows[first][1][:-1]  # a final separator
        if not (echo := echoed(cells)):
            raise WrenchToolsError(
                "no header names the columns. Name them with --columns, as in "
                "--columns t fx fy fz tx ty tz qx qy qz qw"
            )
        layout, names = echo[0], list(echo[1][: len(cells)])
    written = header.written if header and len(header.written) == len(names) else names
    return Header(separator, first, written, _renamed(names, names, renames), title, layout)


def is_renamed(rename: str, number: int, name: str) -> bool:
    """The OLD of OLD=NEW is a column's number, or its name, in which * stands for any text."""
    old = rename.rpartition("=")[0].strip()
    pattern = re.escape(_bare(old)).replace(r"\*", ".*")
    spellings = _bare(name), _bare(name_and_unit(name)[0])
    return old == str(number) or any(re.fullmatch(pattern, each) for each in spellings)


def _written_header(
    head: Sequence[str], first_row: int | None, separator: str, renames: list[str], joints: Joints
) -> Header | None:
    """Take the line with the most known names."""
    candidates = [
        (_known(names, renames, joints), index, names, each)
        for index, line in enumerate(head)
        if not _as_row(line)
        for each in SEPARATORS
        if len(names := split(_uncommented(line), each)) > 1
    ]
    # Split at spaces, "F/T Sequence" seems to be a known name. So prefer the rows' separator.
    known, index, written, own_separator = max(
        candidates, key=lambda c: c[0] * (1.5 if c[3] == separator else 1), default=(0, 0, [], "")
    )
    below = [k for k in range(index + 1, len(head)) if head[k].strip(" \t\r\n,;")]
    if known < 3 and not (known and first_row in below[:2] and not any(map(is_number, written))):
        return None
    if first_row is None or not _is_comment(head[index]):
        separator = own_separator
    facts = [name for name in written if re.search(r"[=:] *\S", name) and not meaning(name, joints)]
    # Facts may stand behind the names. They have no cells.
    while len(written) > 1 and written[-1] in ("", *facts):
        written = written[:-1]
    names, above = list(written), index + 1
    is_title_above = index == 0 or (index > 1 and named_units(head[index - 2], head[index - 1]))
    for k in below[:1] if is_title_above else [*below[:1], index - 1]:
        if units := _as_units(head[k], (separator, own_separator), written, joints):
            names = [_with_unit_of(f"[{u}]", n) for n, u in zip(names, units, strict=True)]
            above = max(above, k + 1)
    comments = [line for line in head[index:first_row] if _is_comment(line)]
    if first_row is not None:  # a column may hold the unit, as in force_unit
        cells = zip(written, split(head[first_row], separator), strict=False)
        facts += [f"{name}: {cell}" for name, cell in cells if re.search("(?i)units?$", name)]
    lines = [line for line in head[:index] if line.strip()]
    facts[:0] = [fact for pair in pairwise(lines) for fact in named_units(*pair)]
    text = "\n".join([*facts, *lines, *comments])
    layout = layout_of(plain_spaces(text + "\n" + head[index]), written)
    title = Title(plain_spaces(text.replace(head[index], "")))
    return Header(separator, above, written, names, title, layout)


def _known(names: Sequence[str], renames: Sequence[str], joints: Joints) -> int:
    by_name = [rename for rename in renames if not rename.partition("=")[0].isdigit()]
    return sum(
        name.lower() in _VENDORS_NAMES or meaning(new, joints) is not None
        for name, new in zip(names, _renamed(names, names, by_name), strict=True)
    )


def _as_row(line: str) -> tuple[str, list[str]] | None:
    """Return the separator and the cells, if the line is mostly numbers."""
    if _is_comment(line):
        return None
    words = line.split()
    has_decimal_commas = len(words) > 1 and all(
        re.fullmatch(r"[-+]?\d+(,\d[\deE+-]*)?", w) for w in words
    )
    is_mixed = all(map(is_number, words)) and re.search(r"\d +[-+.\d]", line)
    usable = [" "] if is_mixed else [s for s in SEPARATORS if s != "," or not has_decimal_commas]
    splits = [(separator, split(line, separator)) for separator in usable]
    for fewest in (3, 1):  # a time and one joint are a table too
        for separator, cells in splits:
            count, filled = sum(map(is_number, cells)), sum(map(bool, cells))
            starts_with_a_time = len(cells) > 1 and cells[0].lstrip("-")[:1].isdigit()
            if count >= max(fewest, filled / 3) and (fewest == 3 or starts_with_a_time):
                return separator, cells
    return None


def _as_units(
    line: str, separators: Sequence[str], names: Sequence[str], joints: Joints
) -> list[str]:
    """Return a unit for each name, if the line is a row of units. Merged cells leave gaps."""
    for separator in separators:
        units = [cell.strip("[]()-") for cell in split(_uncommented(line, False), separator)]
        has_gaps = separator != " " and 1 < len(units) < len(names)
        if (len(units) == len(names) or has_gaps) and not any(map(is_number, units)):
            units += [""] * (len(names) - len(units))
            known = [u for n, u in zip(names, units, strict=True) if u and meaning(n, joints)]
            if known and sum(bool(quantity_of(unit)) for unit in known) >= min(len(known), 3):
                return units
    return []


def _renamed(written: Sequence[str], names: Sequence[str], renames: Sequence[str]) -> list[str]:
    result = list(names)
    for rename in renames:
        for k, name in enumerate(written):
            if is_renamed(rename, k + 1, name):
                result[k] = _with_unit_of(names[k], rename.rpartition("=")[2].strip())
    return result


def _with_unit_of(old: str, new: str) -> str:
    """Return the new name. Unless it has a unit of its own, it keeps that of the old one."""
    was, becomes = meaning(old, {}), meaning(new, {})
    unit = was.unit if was else name_and_unit(old)[1]
    if new == "-" or not unit or name_and_unit(new)[1] or (becomes and becomes.unit):
        return new
    return f"{new} [{unit}]"


def _is_comment(line: str) -> bool:
    return line.lstrip().startswith(("#", "%"))


def _uncommented(line: str, is_list: bool = True) -> str:
    if not _is_comment(line):
        return line
    text = line.strip().lstrip("#% ")
    return re.sub(r"^\[(.*)\]$", r"\1", text) if is_list else text


def _bare(name: str) -> str:
    return "".join(name.lower().split())
