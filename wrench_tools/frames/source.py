"""What every source of poses offers. Times are nanoseconds; time 0 asks for the latest pose."""

import time
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from wrench_tools.errors import SampleError, suggestion
from wrench_tools.spatial import flat
from wrench_tools.spatial.flat import FlatPose

if TYPE_CHECKING:
    from wrench_tools.frames.history import History

REORDERING = 50_000_000  # a message is never this far out of order: time itself went back


@dataclass
class Timing:
    """The rules for matching a sample with a pose, and the present time.

    `now` never steps unless a simulation does; `stamp_now` reads the clock that stamps come from.
    `oddities` holds, by cause, what was strange about the stamps and cost no sample.
    """

    latest: bool = False
    timeout: int = 100_000_000
    max_gap: int = 250_000_000
    now: int = 0
    stamp_now: Callable[[], int] = time.time_ns
    rewound_to: int = 0  # the stamp that time last went back to
    was_one_stamp: bool = False  # …or only seemed to, after a lone stamp from the future
    oddities: dict[str, str] = field(default_factory=dict)

    def note_disorder(self, what: str, lag: int) -> None:
        """Note a stamp that is `lag` older than the one before it."""
        if not lag:
            self.oddities["repeated stamp"] = f"{what} came twice with one stamp"
        elif lag <= REORDERING:
            self.oddities["out of order"] = f"{what} came {lag / 1e9:.3f} s out of order"
        else:
            self.oddities["clock went back"] = (
                f"the stamps of {what} fell by {lag / 1e9:.3f} s: time went back, or one stamp "
                "was wrong"
            )

    def longest_hold(self, period: int) -> int:
        """Return for how long the last value counts, of a joint that does not move the sensor."""
        return max(self.max_gap, 2 * min(period, 1_100_000_000))


class Chain(NamedTuple):
    """The way from one frame to another. `at(time)` raises `SampleError` if it has no pose."""

    at: Callable[[Any], FlatPose]
    fixed: FlatPose | None = None
    histories: Sequence["History[Any]"] = ()  # of the moving parts, in a live source

    @classmethod
    def rigid(cls, pose: FlatPose) -> "Chain":
        return cls(lambda _: pose, pose)

    def then(self, other: "Chain") -> "Chain":
        """Join `a_T_b` and `b_T_c`."""
        if self.fixed and other.fixed:
            return Chain.rigid(flat.compose(self.fixed, other.fixed))
        histories = (*self.histories, *other.histories)
        return Chain(lambda time: flat.compose(self.at(time), other.at(time)), None, histories)


class PoseSource(Protocol):
    timing: Timing

    @property
    def version(self) -> int:
        """A number that changes whenever the chains handed out so far become void."""

    def frames(self) -> Collection[str]: ...

    def root(self) -> str:
        """Return the frame of the URDF's root link."""

    def top(self, frame: str) -> str:
        """Return the frame at the top of this one's tree."""

    def chain(self, target: str, source: str) -> Chain:
        """Return the chain that gives `target_T_source`."""


class UnknownFrame(SampleError):
    def __init__(self, frame: str, where: str, known: Callable[[], Collection[str]]) -> None:
        self.frame = frame
        super().__init__(
            "unknown frame",
            lambda: f"no frame {frame!r} in {where}. {suggestion(frame, known())}",
            may_arrive=True,
        )


class TransformTree:
    """What the sources share that learn their frames from tf."""

    def __init__(self, timing: Timing) -> None:
        self.timing, self.version = timing, 0
        self.parents: dict[str, str] = {}
        self._root = ""

    def frames(self) -> Collection[str]:
        return {*self.parents, *self.parents.values()}

    def root(self) -> str:
        if not self._root:
            raise SampleError(
                "no robot model",
                "without a robot_description, nothing says where down is: set gravity_frame",
                may_arrive=True,
            )
        return self._root

    def set_root(self, frame: str) -> None:
        self._root, self.version = frame, self.version + 1

    def top(self, frame: str) -> str:
        return lineage(self.parents, frame)[-1]

    def branches(self, target: str, source: str, where: str) -> tuple[list[str], list[str]]:
        for frame in (source, target):
            if frame not in self.parents and frame not in self.parents.values():
                raise UnknownFrame(frame, where, self.frames)
        return branches(self.parents, target, source)


def lineage(parents: Mapping[str, str], frame: str) -> list[str]:
    """Return the frame, its parent, and so on up to the root."""
    line = [frame]
    while line[-1] in parents:
        line.append(parents[line[-1]])
        if len(line) > len(parents) + 1:
            raise SampleError("frames in a loop", f"the parents of {frame!r} form a loop")
    return line


def branches(parents: Mapping[str, str], target: str, source: str) -> tuple[list[str], list[str]]:
    """Return the frames from each of the two up to their common ancestor, which is left out."""
    above_target, above_source = lineage(parents, target), lineage(parents, source)
    if above_target[-1] != above_source[-1]:
        raise SampleError(
            "frames not connected",
            f"{target!r} hangs from {above_target[-1]!r} and {source!r} from "
            f"{above_source[-1]!r}. Is a joint or a transform between them not published?",
            may_arrive=True,
        )
    while above_target and above_source and above_target[-1] == above_source[-1]:
        del above_target[-1], above_source[-1]
    return above_target, above_source
