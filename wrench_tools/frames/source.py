"""What every source of poses offers."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Sequence
from math import dist, hypot

from wrench_tools.errors import Cause, SampleError, suggestion
from wrench_tools.frames.clock import Moment
from wrench_tools.frames.history import History
from wrench_tools.spatial import flat
from wrench_tools.spatial.flat import FlatPose

AnyHistory = History
Rivals = list[tuple[FlatPose, FlatPose]]

_SAME = 0.003  # the share by which two poses may differ in what is needed of them


class Chain(ABC):
    """The way from one frame to another. `histories` are those of its moving parts."""

    fixed: FlatPose | None = None
    histories: Sequence[AnyHistory] = ()

    @abstractmethod
    def at(self, moment: Moment) -> FlatPose:
        """Return the pose for a sample, or raise `SampleError`."""

    def at_time(self, time: int) -> FlatPose:
        """Return the pose at a time for which it is known already, whatever `pose_time` says."""
        return self.at(Moment(time, 0))

    def at_for(self, moment: Moment, needed: Callable[[FlatPose], Sequence[float]]) -> FlatPose:
        """Return a pose of which only `needed` is sure. A doubt about the rest does not matter."""
        try:
            return self.at(moment)
        except SampleError as error:
            if error.cause not in (Cause.TWO_PUBLISHERS, Cause.NO_POSE):
                raise
            pose, rivals = self.with_rivals(moment)
            most = _SAME * hypot(*needed(pose))
            if not rivals or any(dist(needed(a), needed(b)) > most for a, b in rivals):
                raise
            return pose

    def with_rivals(self, moment: Moment) -> tuple[FlatPose, Rivals]:
        """Return the pose, trusted or not, and two contradicting poses for each doubt."""
        return self.at(moment), []

    def then(self, other: "Chain") -> "Chain":
        """Join `a_T_b` and `b_T_c`."""
        if self.fixed and other.fixed:
            return FixedChain(flat.compose(self.fixed, other.fixed))
        return JoinedChain(self, other)


class FixedChain(Chain):
    fixed: FlatPose

    def __init__(self, pose: FlatPose) -> None:
        self.fixed = pose

    def at(self, moment: Moment) -> FlatPose:
        return self.fixed


class JoinedChain(Chain):
    def __init__(self, a_T_b: Chain, b_T_c: Chain) -> None:
        self._a_T_b, self._b_T_c = a_T_b, b_T_c
        self.histories = (*a_T_b.histories, *b_T_c.histories)

    def at(self, moment: Moment) -> FlatPose:
        return flat.compose(self._a_T_b.at(moment), self._b_T_c.at(moment))

    def at_time(self, time: int) -> FlatPose:
        return flat.compose(self._a_T_b.at_time(time), self._b_T_c.at_time(time))

    def with_rivals(self, moment: Moment) -> tuple[FlatPose, Rivals]:
        a_T_b, first = self._a_T_b.with_rivals(moment)
        b_T_c, second = self._b_T_c.with_rivals(moment)
        rivals = [(flat.compose(one, b_T_c), flat.compose(other, b_T_c)) for one, other in first]
        rivals += [(flat.compose(a_T_b, one), flat.compose(a_T_b, other)) for one, other in second]
        return flat.compose(a_T_b, b_T_c), rivals


class PoseSource(ABC):
    has_positions = True  # a table may give rotations only

    @property
    @abstractmethod
    def version(self) -> int:
        """A number that changes whenever the chains handed out so far become void."""

    @abstractmethod
    def frames(self) -> Collection[str]: ...

    @abstractmethod
    def root(self) -> str:
        """Return the frame of the URDF's root link."""

    def top(self, frame: str) -> str:
        """Return the frame at the top of this frame's tree."""
        return self.root()

    @abstractmethod
    def chain(self, target: str, source: str) -> Chain:
        """Return the chain that gives `target_T_source`."""


class UnknownFrame(SampleError):
    """The search for near names is slow, so it runs only when the message is read."""

    def __init__(self, frame: str, where: str, poses: PoseSource, advice: str = "") -> None:
        super().__init__(Cause.UNKNOWN_FRAME, f"no frame {frame!r} in {where}.", may_arrive=True)
        self.frame, self._poses, self.advice = frame, poses, advice

    def explanation(self) -> str:
        if self.frame in self._poses.frames():
            return f"{self.words} It was published only later."
        return f"{self.words} {suggestion(self.frame, self._poses.frames())} {self.advice}".strip()
