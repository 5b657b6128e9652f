"""The package's base exception, and the wording that its messages share."""

import re
from collections.abc import Collection, Iterable
from difflib import get_close_matches
from enum import Enum
from importlib import import_module
from types import ModuleType

# A running node waits for the search for a similar name, so that search has limits.
_LONGEST_TYPED_NAME, _MOST_COMPARED = 100, 300
_LONGEST_WORD, _LONGEST_MESSAGE = 240, 1800  # characters


class WrenchToolsError(Exception):
    """Bad input or configuration. The message names the cause and, where there is one, the fix."""

    def __str__(self) -> str:
        return shortened(super().__str__())


class Cause(str, Enum):
    """Why a sample was dropped, or what a warning is about. The diagnostics show the value."""

    # The wrench
    NO_INPUT = "no input"
    OVERLOADED = "overloaded"
    UNREADABLE_MESSAGE = "unreadable message"
    NOT_FINITE = "not finite"
    SATURATED = "saturated"
    NO_CONVENTION = "no convention"
    BAD_CONVENTION = "bad convention"
    FROZEN_SENSOR = "frozen sensor"
    NEW_ZERO = "new zero"
    # The poses
    NO_POSE = "no pose"
    STALE_POSE = "stale pose"
    GAP_IN_THE_POSES = "gap in the poses"
    UNKNOWN_FRAME = "unknown frame"
    FRAMES_NOT_CONNECTED = "frames not connected"
    FRAMES_IN_A_LOOP = "frames in a loop"
    TOO_MANY_FRAMES = "too many frames"
    TWO_PUBLISHERS = "two publishers"
    BAD_TRANSFORM = "bad transform"
    BAD_JOINT_STATE = "bad joint state"
    MISSING_JOINT = "missing joint"
    NO_ROBOT_MODEL = "no robot model"
    # Time
    REPEATED_STAMP = "repeated stamp"
    OUT_OF_ORDER = "out of order"
    CLOCK_WENT_BACK = "clock went back"
    CLOCK_OFFSET = "clock offset"
    CLOCK_JUMPED = "clock jumped"
    CLOCK_STANDS_STILL = "clock stands still"
    # The tool
    BAD_HELD_PART = "bad held part"
    PART_WAITS = "held part waits"
    PART_IN_THE_FUTURE = "part in the future"
    NOT_ON_THE_TOOL = "not on the tool"
    NO_TRANSFORMER = "no transformer"
    BAD_TOOL_STATE = "bad tool state"
    CHOSEN_ZERO = "chosen zero"
    SAVED_STATE = "saved state"
    STATE_NOT_SAVED = "state not saved"
    PART_COMPLETED = "part completed"
    WRONG_PAYLOAD = "wrong payload"
    INERTIA_LEFT = "inertia left"
    DRIFT_LIMIT = "drift limit"
    LASTING_TOUCH = "lasting touch"
    # Joint torques
    SILENT_JOINT = "silent joint"
    UNKNOWN_LINK = "unknown link"
    ASSUMED_LINK = "assumed link"
    TARED_INPUT = "tared input"
    NO_MASSES = "no masses"
    WRONG_GRAVITY = "wrong gravity"
    NO_VELOCITY = "no velocity"
    NO_EFFORT = "no effort"
    WRONG_EFFORT_SCALE = "wrong effort scale"
    SETTLING = "settling"
    SINGULAR = "singular"
    NEAR_THE_EFFORT_LIMIT = "near the effort limit"
    # The rod
    ASSUMED_WEIGHT = "assumed weight"
    NO_RESTING_SHAPE = "no resting shape"
    STEP_FAILED = "step failed"
    BEHIND = "behind"
    ROD_RESTARTED = "rod restarted"
    SWING = "swing"

    def __str__(self) -> str:
        return self.value


class SampleError(WrenchToolsError):
    """A sample cannot be computed. It is counted under `cause`, and the stream goes on.

    `may_arrive` says that waiting for a pose could help. `patience` is the nanoseconds to wait for
    something else. `live_advice` helps a running node, but not a recording.
    """

    patience = 0

    def __init__(
        self, cause: Cause, words: str, *, may_arrive: bool = False, live_advice: str = ""
    ) -> None:
        self.cause, self.words, self.may_arrive = cause, words, may_arrive
        self.live_advice = live_advice

    def __str__(self) -> str:
        return shortened(f"{self.explanation()} {self.live_advice}".strip())

    def explanation(self) -> str:
        """Return the message without the advice for a running node."""
        return self.words


class NotYet(SampleError):
    """A latched message that changes what the sample means may still come."""

    def __init__(self, cause: Cause, words: str, seconds: float) -> None:
        super().__init__(cause, words)
        self.patience = round(seconds * 1e9)


def shortened(text: str) -> str:
    """Cut the middle out of a very long word or message. Either may hold text from outside."""

    def cut(long: str, most: int) -> str:
        return long if len(long) <= most else f"{long[: most // 2]}…{long[-most // 4 :]}"

    text = re.sub(rf"\S{{{_LONGEST_WORD},}}", lambda word: cut(word[0], _LONGEST_WORD), text)
    return cut(text, _LONGEST_MESSAGE)


def listed(names: Iterable[object], most: int = 12) -> str:
    """Quote names for a message, cutting a long list short."""
    quoted = [repr(name) for name in names]
    rest = f" and {len(quoted) - most} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + rest


def suggestion(name: str, known: Collection[str]) -> str:
    """Return a sentence that offers the nearest of the known names, or else lists them."""
    by_lower_case = {each.lower(): each for each in known if len(each) <= _LONGEST_TYPED_NAME}
    # Gazebo scopes its labels, as in model/joint/sensor: the last part is the telling one.
    last_part = name.replace("::", "/").rpartition("/")[2]
    for probe in dict.fromkeys((name, last_part)):
        probe = probe.lower()[:_LONGEST_TYPED_NAME]
        compared = sorted(by_lower_case, key=lambda each: abs(len(each) - len(probe)))
        if near := get_close_matches(probe, compared[:_MOST_COMPARED], n=3):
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
