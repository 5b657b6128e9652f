"""Poses from tf2, with the checks that tf2 leaves out: gaps, staleness and clocks that go back.

tf2 composes and interpolates. Beside it, this keeps each transform's recent history, and hands tf2
only those on a chain that somebody asked for: most of a cell's tf traffic is of no use here.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from types import SimpleNamespace

import tf2_py
from geometry_msgs.msg import Quaternion, Vector3

from wrench_tools import cdr
from wrench_tools.cdr_streams import TransformsReader
from wrench_tools.errors import SampleError
from wrench_tools.frames.history import LENGTH, History
from wrench_tools.frames.source import Chain, Timing, TransformTree
from wrench_tools.spatial.flat import LARGEST, FlatPose, rotation_of

_MOST_FRAMES = 4096
_SPARE_LENGTH = 512  # of a transform that nobody has asked for yet: the first samples are held
_SPARE_VALUES = 16_384  # the n-th frame gets 1/n of these, so that a crowd stays small


class _Vector(Vector3):  # type: ignore[misc]
    x = y = z = 0.0


class _Quaternion(Quaternion):  # type: ignore[misc]
    x = y = z = w = 0.0


class _Message:
    """What tf2 reads of a `TransformStamped`, as plain attributes: a message's cost a call each."""

    def __init__(self, parent: str, child: str) -> None:
        self.header = SimpleNamespace(frame_id=parent, stamp=SimpleNamespace(sec=0, nanosec=0))
        self.child_frame_id = child
        self.transform = SimpleNamespace(translation=_Vector(), rotation=_Quaternion())


@dataclass
class _Edge:
    parent: str
    static: bool
    history: History[Sequence[float]]
    message: _Message | None = None  # set while tf2 is being told of this transform


class Tf2Poses(TransformTree):
    """A `PoseSource` fed with serialized `TFMessage`s."""

    def __init__(self, timing: Timing) -> None:
        super().__init__(timing)
        self._edges: dict[str, _Edge] = {}
        self._buffer, self._time = tf2_py.BufferCore(), SimpleNamespace(sec=0, nanosec=0)
        self._chains: dict[tuple[str, str], Chain] = {}  # shared, and so is each one's last look-up
        self._read = TransformsReader().read

    def add(self, data: bytes, static: bool) -> None:
        bad = None
        for stamp, parent, child, pose in self._read(data):
            parent, child = parent.lstrip("/"), child.lstrip("/")
            x, y, z, qx, qy, qz, qw = pose
            length = qx * qx + qy * qy + qz * qz + qw * qw
            sound = abs(length - 1) < 0.01 and x * x + y * y + z * z < LARGEST
            if sound and parent and child and parent != child:
                self._add(0 if static else stamp, parent, child, pose, static)
            else:
                bad = f"the transform from {parent!r} to {child!r} is no pose: {tuple(pose)}"
        if bad:
            raise SampleError("bad transform", bad)

    def rewind(self) -> None:
        for edge in self._edges.values():
            edge.history.rewind()
        self._start_again()

    def chain(self, target: str, source: str) -> Chain:
        if (target, source) not in self._chains:
            if len(self._chains) >= _MOST_FRAMES:
                self._chains.clear()
            self._chains[target, source] = self._new_chain(target, source)
        return self._chains[target, source]

    def _new_chain(self, target: str, source: str) -> Chain:
        children = [each for side in self.branches(target, source, "tf") for each in side]
        for child in children:
            self._tell_tf2_of(child)
        moving = [self._edges[each].history for each in children if not self._edges[each].static]
        if not moving:
            return Chain.rigid(self._look_up(target, source, 0))
        last: tuple[int, FlatPose] = (-1, ())

        def at(time: int) -> FlatPose:
            nonlocal last
            if self.timing.latest or not time:
                time = min([history.time_for(time) for history in moving])
            if time != last[0]:
                for history in moving:
                    history.around(time)
                last = time, self._look_up(target, source, time)
            return last[1]

        return Chain(at, None, moving)

    def _add(
        self, stamp: int, parent: str, child: str, pose: Sequence[float], static: bool
    ) -> None:
        edge = self._edges.get(child)
        if edge is None or edge.parent != parent or edge.static != static:
            if edge and edge.message:
                self._start_again()
            self._make_room()
            length = min(_SPARE_LENGTH, _SPARE_VALUES // (len(self._edges) + 1))
            history: History[Sequence[float]] = History(f"{child!r}", self.timing, length)
            edge = self._edges[child] = _Edge(parent, static, history)
            self.parents[child] = parent
        if stamp and edge.history.has(stamp):  # the first stands, as tf2 cannot replace one
            self.timing.note_disorder(f"the pose of {child!r}", 0)
            return
        count = len(edge.history.stamps)
        intact = edge.history.add(stamp, pose)
        if edge.message is None:
            return
        if not intact:
            self._start_again()
        elif len(edge.history.stamps) != count:
            self._set(edge.message, static, stamp, pose)

    def _make_room(self) -> None:
        """Forget the frames that have been silent longest, then the newest static ones."""
        if len(self._edges) < _MOST_FRAMES:
            return
        if sum(edge.message is None for edge in self._edges.values()) < _MOST_FRAMES // 2:
            self._start_again()
        parents, edges = set(self.parents.values()), self._edges
        spare = [child for child in reversed(edges) if edges[child].message is None]
        spare.sort(
            key=lambda child: (child in parents, edges[child].static, self._last_stamp(child))
        )
        for child in spare[: _MOST_FRAMES // 4]:
            del edges[child], self.parents[child]
        self.timing.oddities["too many frames"] = (
            f"tf has named {_MOST_FRAMES} frames, such as {spare[0]!r}; unused ones are forgotten"
        )

    def _last_stamp(self, child: str) -> int:
        return max(self._edges[child].history.stamps[-1:], default=0)

    def _start_again(self) -> None:
        """tf2 cannot forget one transform, so it gets a new buffer, filled as chains are made."""
        self._buffer, self.version = tf2_py.BufferCore(), self.version + 1
        self._chains.clear()
        for edge in self._edges.values():
            edge.message, edge.history.length = None, min(edge.history.length, _SPARE_LENGTH)

    def _tell_tf2_of(self, child: str) -> None:
        edge = self._edges[child]
        if edge.message is None:
            history = edge.history
            edge.message, history.length = _Message(edge.parent, child), LENGTH
            del history.stamps[:-_SPARE_LENGTH], history.values[:-_SPARE_LENGTH]
            for stamp, pose in zip(history.stamps, history.values, strict=True):
                self._set(edge.message, edge.static, stamp, pose)

    def _set(self, message: _Message, static: bool, stamp: int, pose: Sequence[float]) -> None:
        time, p, q = message.header.stamp, message.transform.translation, message.transform.rotation
        time.sec, time.nanosec = divmod(stamp, cdr.SECOND)
        p.x, p.y, p.z, x, y, z, w = pose
        length = (x * x + y * y + z * z + w * w) ** 0.5  # tf2 takes it to be 1
        q.x, q.y, q.z, q.w = x / length, y / length, z / length, w / length
        if static:
            self._buffer.set_transform_static(message, "wrench_tools")
        else:
            self._buffer.set_transform(message, "wrench_tools")

    def _look_up(self, target: str, source: str, time: int) -> FlatPose:
        if time < 0:
            raise SampleError("no pose", "tf2 knows no time before 0")
        self._time.sec, self._time.nanosec = divmod(min(time, cdr.LAST_STAMP - 1), cdr.SECOND)
        try:
            found = self._buffer.lookup_transform_core(target, source, self._time)
        except tf2_py.TransformException as error:
            raise SampleError("no pose", f"tf2 says: {error}") from None
        p, q = found.transform.translation, found.transform.rotation
        return (*rotation_of(q.x, q.y, q.z, q.w), p.x, p.y, p.z)
