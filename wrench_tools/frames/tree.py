"""The transforms of tf, and the rules for them: bad transforms, new parents, static and moving.

The nodes extend this tree with tf2, which then composes and interpolates. Without ROS,
`interpolation.py` does the same arithmetic.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence

from wrench_tools.errors import Cause, SampleError
from wrench_tools.frames.clock import Clock, Times
from wrench_tools.frames.history import Step
from wrench_tools.frames.lineage import branches, lineage
from wrench_tools.frames.prediction import PredictedChain
from wrench_tools.frames.rules import PoseRules
from wrench_tools.frames.source import Chain, FixedChain, PoseSource, UnknownFrame
from wrench_tools.frames.transform_history import TransformHistory
from wrench_tools.frames.tree_chain import UNIT_TOLERANCE, Changes, Edge, TreeChain
from wrench_tools.messages import Transform, Transforms
from wrench_tools.problems import Notices
from wrench_tools.spatial.flat import LARGEST

_MOST_FRAMES = 4096
_FLICKER_COUNT, _FLICKER_TIME = 4, 1_200_000_000  # so many new parents in this time: two publishers


class FrameTree(PoseSource):
    version = 0

    def __init__(self, rules: PoseRules, clock: Clock, notices: Notices, where: str = "tf") -> None:
        self._rules, self._clock, self._notices, self._where = rules, clock, notices, where
        self.parents: dict[str, str] = {}
        self._edges: dict[str, Edge] = {}
        self._frames: set[str] = set()  # kept, because each sample in an unknown frame asks
        self.chains: dict[tuple[str, str], Chain] = {}
        self._tops: set[str] = set()
        self._root, self._changes = "", Changes()

    def add(self, message: Transforms) -> None:
        """Store the valid transforms. Raise `SampleError` afterwards if one was not."""
        bad, static = "", message.static
        for stamp, parent, child, pose in message.transforms:
            parent, child = parent.lstrip("/"), child.lstrip("/")
            x, y, z, qx, qy, qz, qw = pose
            is_unit = abs(qx * qx + qy * qy + qz * qz + qw * qw - 1) < UNIT_TOLERANCE
            is_pose = is_unit and x * x + y * y + z * z < LARGEST
            if not (is_pose and parent and child and parent != child):
                bad = f"{parent!r} to {child!r}, {tuple(pose)}"
                continue
            edge, value = self._edges.get(child), pose if static else None
            if edge is None or edge.parent != parent or edge.static != value:
                before, edge = edge, self._new_edge(parent, child, value)
                if before and before.parent != parent and not static:
                    _note_new_parent(before, edge, stamp)
            if not static:
                self._store(edge, stamp, pose)
        if bad:
            raise SampleError(
                Cause.BAD_TRANSFORM,
                f"the transform from {bad} is ignored. It needs two different frames, finite "
                "numbers and a quaternion of length 1",
            )

    def read_ahead(self, messages: Sequence[Transforms], times: Times) -> None:
        """A recording knows which transforms and samples come next. That makes look-ups fast."""
        coming = defaultdict[tuple[str, str], list[Transform]](list)
        for message in messages:
            for each in () if message.static else message.transforms:
                coming[each[1].lstrip("/"), each[2].lstrip("/")].append(each)
        for chain in self.chains.values():
            if isinstance(chain, TreeChain):
                chain.read_ahead(coming, times)

    def note_step(self, step: Step) -> None:
        for edge in self._edges.values():
            edge.history.note_step(step)
        self._forget_chains()

    def frames(self) -> Collection[str]:
        return self._frames

    def root(self) -> str:
        if not self._root:
            raise SampleError(
                Cause.NO_ROBOT_MODEL,
                "without a robot_description, nothing says where down is: set gravity_frame",
                may_arrive=True,
            )
        return self._root

    def set_root(self, frame: str) -> None:
        self._root, self.version = frame, self.version + 1

    def top(self, frame: str) -> str:
        self._tops.add(top := lineage(self.parents, frame)[-1])
        return top

    def chain(self, target: str, source: str) -> Chain:
        if (target, source) not in self.chains:
            for frame in (source, target):
                if frame not in self._frames:
                    raise UnknownFrame(frame, self._where, self)
            above_target, above_source = (
                [self._use(self._edges[child]) for child in side]
                for side in branches(self.parents, target, source)
            )
            chain = self._new_chain(target, source, above_target, above_source)
            if len(self.chains) >= _MOST_FRAMES:
                self.chains.clear()
            if not chain.histories:
                self.chains[target, source] = FixedChain(chain.at_time(0))
            elif self._rules.predict:
                self.chains[target, source] = PredictedChain(chain, self._rules)
            else:
                self.chains[target, source] = chain
        return self.chains[target, source]

    def _new_chain(self, target: str, source: str, up: list[Edge], down: list[Edge]) -> TreeChain:
        return TreeChain(up, down, self._changes)

    def _use(self, edge: Edge) -> Edge:
        edge.in_use = edge.history.is_in_use = True
        edge.history.length = self._rules.history_length
        return edge

    def _store(self, edge: Edge, stamp: int, pose: Sequence[float]) -> None:
        if edge.in_use:
            stamps = edge.history.stamps
            self._changes.all += 1
            if stamps and stamp <= stamps[-1]:
                self._changes.late += 1
        if not edge.history.add(stamp, pose) and edge.in_use:
            self._forget_chains()

    def _new_edge(self, parent: str, child: str, static: Sequence[float] | None) -> Edge:
        """A frame that gets another parent, or turns static or moving, loses its history."""
        if child in self._tops or (child in self._edges and self._edges[child].in_use):
            self._forget_chains()
        if len(self._edges) >= _MOST_FRAMES:
            self._make_room()
        history = TransformHistory(repr(child), self._rules, self._clock, self._notices)
        # Until a frame is used, it keeps fewer values, and the fewer the more frames there are.
        history.length = min(history.length // 4, 8 * history.length // (len(self._edges) + 1))
        old_parent, self.parents[child] = self.parents.get(child, parent), parent
        self._frames |= {parent, child}
        if old_parent != parent:
            self._list_frames()
        self._edges[child] = edge = Edge(parent, child, static, history)
        return edge

    def _list_frames(self) -> None:
        self._frames = {*self.parents, *self.parents.values()}

    def _forget_chains(self) -> None:
        self.version += 1
        self.chains.clear()
        self._tops.clear()
        for edge in self._edges.values():
            edge.in_use = False

    def _make_room(self) -> None:
        """Forget the unused frames that have been silent longest, then the newest static ones."""
        if sum(edge.in_use for edge in self._edges.values()) > _MOST_FRAMES // 2:
            self._forget_chains()
        parents = set(self.parents.values())
        unused = [edge for edge in reversed(self._edges.values()) if not edge.in_use]
        unused.sort(key=lambda e: (e.child in parents, bool(e.static), e.history.stamps[-1:]))
        for edge in unused[: _MOST_FRAMES // 4]:
            del self._edges[edge.child], self.parents[edge.child]
        self._list_frames()
        self._notices[Cause.TOO_MANY_FRAMES] = (
            f"tf has named {_MOST_FRAMES} frames, such as {unused[0].child!r}; unused ones are "
            "forgotten"
        )


def _note_new_parent(before: Edge, edge: Edge, stamp: int) -> None:
    edge.new_parent_stamps = stamps = (*before.new_parent_stamps, stamp)[-_FLICKER_COUNT:]
    if len(stamps) == _FLICKER_COUNT and 0 <= stamp - stamps[0] < _FLICKER_TIME:
        edge.history.watch.stretches = before.history.watch.stretches
        edge.history.watch.add(stamps[0], stamp, is_held=True)
