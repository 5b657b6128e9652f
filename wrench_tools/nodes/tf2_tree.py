"""A `FrameTree` on which tf2 composes and interpolates.

The tree adds the checks that tf2 leaves out: gaps, stale poses and clocks that go back. tf2 is told
only of the transforms on a chain in use, because most of a cell's tf traffic does not matter here.
"""

from collections.abc import Sequence
from types import SimpleNamespace

import tf2_py
from geometry_msgs.msg import Quaternion, Vector3

from wrench_tools import cdr
from wrench_tools.errors import Cause, SampleError
from wrench_tools.frames.clock import Clock
from wrench_tools.frames.rules import PoseRules
from wrench_tools.frames.tree import FrameTree
from wrench_tools.frames.tree_chain import Changes, Edge, TreeChain
from wrench_tools.problems import Notices
from wrench_tools.spatial.flat import FlatPose, rotation_of


class _Vector(Vector3):  # type: ignore[misc]
    x = y = z = 0.0


class _Quaternion(Quaternion):  # type: ignore[misc]
    x = y = z = w = 0.0


class _Buffer:
    """tf2's buffer. It gets plain attributes, because each field of a real message costs a call."""

    def __init__(self) -> None:
        self._core, self._time = tf2_py.BufferCore(), SimpleNamespace(sec=0, nanosec=0)
        self._position, self._rotation = _Vector(), _Quaternion()
        self._message = SimpleNamespace(
            header=SimpleNamespace(stamp=self._time),
            transform=SimpleNamespace(translation=self._position, rotation=self._rotation),
        )

    def set(self, edge: Edge, stamp: int, pose: Sequence[float]) -> None:
        message, p, q = self._message, self._position, self._rotation
        message.header.frame_id, message.child_frame_id = edge.parent, edge.child
        self._time.sec, self._time.nanosec = divmod(stamp, cdr.SECOND)
        p.x, p.y, p.z, x, y, z, w = pose
        length = (x * x + y * y + z * z + w * w) ** 0.5  # tf2 takes it to be 1
        q.x, q.y, q.z, q.w = x / length, y / length, z / length, w / length
        if edge.static:
            self._core.set_transform_static(message, "wrench_tools")
        else:
            self._core.set_transform(message, "wrench_tools")

    def look_up(self, target: str, source: str, time: int) -> FlatPose:
        if time < 0:
            raise SampleError(Cause.NO_POSE, "tf2 knows no time before 0")
        self._time.sec, self._time.nanosec = divmod(min(time, cdr.LAST_STAMP - 1), cdr.SECOND)
        try:
            found = self._core.lookup_transform_core(target, source, self._time)
        except tf2_py.TransformException as error:
            raise SampleError(Cause.NO_POSE, f"tf2 says: {error}") from None
        p, q = found.transform.translation, found.transform.rotation
        return (*rotation_of(q.x, q.y, q.z, q.w), p.x, p.y, p.z)


class Tf2Chain(TreeChain):
    def __init__(
        self,
        buffer: _Buffer,
        frames: tuple[str, str],
        up: list[Edge],
        down: list[Edge],
        changes: Changes,
    ) -> None:
        super().__init__(up, down, changes)
        self._buffer, self._frames = buffer, frames

    def _compute(self, time: int) -> FlatPose:
        return self._buffer.look_up(*self._frames, time)


class Tf2Tree(FrameTree):
    def __init__(self, rules: PoseRules, clock: Clock, notices: Notices) -> None:
        super().__init__(rules, clock, notices)
        self._buffer = _Buffer()

    def _new_chain(self, target: str, source: str, up: list[Edge], down: list[Edge]) -> TreeChain:
        return Tf2Chain(self._buffer, (target, source), up, down, self._changes)

    def _use(self, edge: Edge) -> Edge:
        if not edge.in_use:
            if edge.static:
                self._buffer.set(edge, 0, edge.static)
            for stamp, pose in zip(edge.history.stamps, edge.history.values, strict=True):
                self._buffer.set(edge, stamp, pose)
        return super()._use(edge)

    def _store(self, edge: Edge, stamp: int, pose: Sequence[float]) -> None:
        stamps = edge.history.stamps
        is_repeated = bool(stamps) and stamp <= stamps[-1] and stamp in stamps
        FrameTree._store(self, edge, stamp, pose)
        if edge.in_use and not is_repeated:
            self._buffer.set(edge, stamp, pose)

    def _forget_chains(self) -> None:
        """tf2 cannot forget one transform, so it gets a new buffer, filled as chains are made."""
        super()._forget_chains()
        self._buffer = _Buffer()
