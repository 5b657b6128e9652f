"""The package's base exception, and the wording that its messages share."""

from collections.abc import Callable, Collection, Iterable
from difflib import get_close_matches
from importlib import import_module
from types import ModuleType


class WrenchToolsError(Exception):
    """Bad input or configuration. The message names the cause and, where there is one, the fix."""


class SampleError(WrenchToolsError):
    """One sample cannot be computed. It is counted under `cause`, and the stream goes on.

    `may_arrive` says that waiting could help. The words may be a function, because thousands of
    these are raised for each one that is read.
    """

    def __init__(
        self, cause: str, words: str | Callable[[], str], *, may_arrive: bool = False
    ) -> None:
        self.cause, self._words, self.may_arrive = cause, words, may_arrive

    def __str__(self) -> str:
        return self._words if isinstance(self._words, str) else self._words()


def listed(names: Iterable[object], most: int = 12) -> str:
    """Quote names for a message, cutting a long list short."""
    quoted = [repr(name) for name in names]
    rest = f" and {len(quoted) - most} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + rest


def suggestion(name: str, known: Collection[str]) -> str:
    """Return a sentence that offers the nearest of the known names, or else lists them."""
    by_lower_case = {each.lower(): each for each in known}
    # Gazebo scopes its labels, as in model/joint/sensor: the last part is the telling one.
    last_part = name.replace("::", "/").rpartition("/")[2]
    for probe in (name, last_part):
        if near := get_close_matches(probe.lower()[:200], by_lower_case, n=3):
            return f"Did you mean {' or '.join(repr(by_lower_case[each]) for each in near)}?"
    return f"Known: {listed(sorted(known))}." if known else "None is known yet."


def check_choice(what: str, value: object, choices: Collection[str]) -> str:
    """Return the value if it is one of the choices."""
    if not isinstance(value, str) or value not in choices:
        raise WrenchToolsError(f"{what} is {value!r}; choose one of {listed(choices)}")
    return value


def import_optional(module: str, install: str) -> ModuleType:
    """Import an optional library, or say how to get it."""
    try:
        return import_module(module)
    except ImportError as error:
        raise WrenchToolsError(f"this needs {module} ({error}). To get it: {install}") from error
