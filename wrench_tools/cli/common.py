"""Arguments and tables that several verbs share."""

import argparse
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

from wrench_tools.errors import WrenchToolsError

Parser: TypeAlias = argparse._ActionsContainer  # a parser, or a group of its arguments


class Result(NamedTuple):
    """What a verb found: `data` for `--json`, `text` for people, and the exit status."""

    data: Mapping[str, object]
    text: str
    status: int = 0


def add_json(verb: argparse.ArgumentParser, default: object = False) -> None:
    verb.add_argument("--json", action="store_true", default=default, help="print one JSON object")
    # Before Python 3.14, argparse takes -1e-3 for an option.
    verb._negative_number_matcher = re.compile(r"-\.?\d")


def add_output(verb: Parser, kind: str, meaning: str, *, required: bool = False) -> None:
    verb.add_argument("-o", "--output", required=required, metavar=kind, help=meaning)
    verb.add_argument("--force", action="store_true", help="replace a file of another kind too")


def values_of(arguments: argparse.Namespace, *names: str) -> dict[str, Any]:
    """Return some arguments as the keyword arguments of a verb's function."""
    return {name: getattr(arguments, name, None) for name in names}


def number(word: str) -> float:
    try:
        value = float(word)
    except ValueError:
        hint = ": use a decimal point, and spaces between numbers" if "," in word else ""
        raise argparse.ArgumentTypeError(f"{word!r} is not a number{hint}") from None
    if not abs(value) < 1e30:
        raise argparse.ArgumentTypeError(f"{word!r} is not a finite number below 1e30")
    return value


def add_vector(
    parser: Parser, flag: str, meaning: str, default: Sequence[float] | None = None
) -> None:
    parser.add_argument(
        flag, nargs=3, type=number, metavar=("X", "Y", "Z"), default=default, help=meaning
    )


def add_assignments(parser: Parser, flag: str, meaning: str) -> None:
    parser.add_argument(flag, nargs="+", action="extend", metavar="NAME=VALUE", help=meaning)


def assignments(flag: str, words: Iterable[str] | None) -> dict[str, str]:
    """Read NAME=VALUE words. ROS's NAME:=VALUE is as good."""
    pairs: dict[str, str] = {}
    for word in words or ():
        name, equals, value = word.partition("=")
        name = name.removesuffix(":")
        if not (name and equals):
            raise WrenchToolsError(f"{flag} takes NAME=VALUE, not {word!r}")
        if name in pairs:
            raise WrenchToolsError(f"{flag} names {name!r} twice")
        pairs[name] = value
    return pairs


def joint_values(flag: str, words: Iterable[str] | None) -> dict[str, float]:
    values = {}
    for name, value in assignments(flag, words).items():
        try:
            values[name] = number(value)
        except argparse.ArgumentTypeError as error:
            raise WrenchToolsError(f"{flag} {name}: {error}") from error
    return values


def table(rows: Iterable[Sequence[object]], decimals: int = 4) -> str:
    """Lay rows out in columns: those that hold numbers to the right, the others to the left."""
    cells = [list(row) for row in rows]
    columns = range(max(map(len, cells)))
    numeric = [any(k < len(row) and isinstance(row[k], float) for row in cells) for k in columns]
    texts = [[_cell(value, decimals) for value in row] for row in cells]
    widths = [max(len(row[k]) for row in texts if k < len(row)) for k in columns]
    return "\n".join(
        "  ".join(
            text.rjust(widths[k]) if numeric[k] else text.ljust(widths[k])
            for k, text in enumerate(row)
        ).rstrip()
        for row in texts
    )


def _cell(value: object, decimals: int) -> str:
    if isinstance(value, float):
        return f"{round(value, decimals) + 0.0:.{decimals}f}"  # adding zero turns -0.0 into 0.0
    text = str(value)
    return text if text.isprintable() else repr(text)  # escape control characters
