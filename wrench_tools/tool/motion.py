"""How a frame moves: from the joint states and the URDF where they exist, and else from tf."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from wrench_tools.errors import SampleError
from wrench_tools.frames.conflict import Values
from wrench_tools.frames.source import Chain
from wrench_tools.frames.tracker import Tracker
from wrench_tools.robot.joint_group import JointGroup, difference
from wrench_tools.robot.poses import ModelPoses
from wrench_tools.spatial import flat
from wrench_tools.spatial.flat import FlatPose, Three, cross

Rates = Sequence[Three]  # a frame's v, ω, a and α against another frame, in its own axes
AT_REST: Rates = ((0.0, 0.0, 0.0),) * 4


class Segment:
    """A part of the way from the world to the tool. This one is fixed."""

    trackers: Sequence[Tracker] = ()

    def __init__(self, pose: FlatPose = flat.IDENTITY) -> None:
        self._pose = pose

    def rates(self, time: int) -> Rates | None:
        return AT_REST

    def pose(self) -> FlatPose:
        """Return the pose that belongs to the last rates."""
        return self._pose


class TfSegment(Segment):
    def __init__(self, chain: Chain) -> None:
        super().__init__()
        self.trackers = [_PoseTracker(chain)]

    def rates(self, time: int) -> Rates | None:
        if not (found := self.trackers[0].at(time)):
            return None
        pose, t, v, a = found
        turn = flat.turn(flat.inverse(pose), *(t * each for each in v[3:]))
        self._pose = (*flat.turned_by(pose, *turn), *pose[9:])
        back = flat.inverse(self._pose)
        return [flat.turn(back, *each) for each in (v[:3], v[3:], a[:3], a[3:])]


class JointSegment(Segment):
    """From the robot's root to a link."""

    def __init__(self, model: ModelPoses, link: str) -> None:
        self._tree = tree = model.tree
        self._frames = tree.frame(tree.root), tree.frame(link)
        moving = set(tree.joints_between(tree.root, link))
        groups = [group for group in model.groups if moving & set(group.indices)]
        self.trackers = self._joints = [_JointTracker(group, moving) for group in groups]
        self._q, self._v, self._a = np.zeros((3, len(tree.joints)))

    def rates(self, time: int) -> Rates | None:
        """One of several streams, such as a rail's, may be poor as long as it rests."""
        self.trackers = needed = list[Tracker]()
        for tracker in self._joints:
            found, places = tracker.at(time), tracker.places
            if len(self._joints) > 1 and tracker.why_poor and (q := tracker.rest()):
                self._q[places], self._v[places], self._a[places] = q, 0, 0
                continue
            needed.append(tracker)
            if not found:
                return None
            q, t, v, a = found
            self._q[places] = [x + t * speed for x, speed in zip(q, v, strict=True)]
            self._v[places], self._a[places] = v, a
        return self._tree.rates(self._q, self._v, self._a, self._frames[1])

    def pose(self) -> FlatPose:
        return self._tree.flat_pose(self._q, *self._frames)


def carried(outer: Rates, pose: FlatPose, inner: Rates) -> Rates:
    """Return the rates of c against a, from those of b against a, `b_T_c`, and c against b."""
    (v, omega, a, alpha), p, back = outer, pose[9:], flat.inverse(pose)
    sweep = cross(omega, p)
    at_c = _sum(v, sweep), omega, _sum(a, cross(alpha, p), cross(omega, sweep)), alpha
    v, omega, a, alpha = (flat.turn(back, *each) for each in at_c)
    coriolis = cross(omega, inner[0])
    return (
        _sum(v, inner[0]),
        _sum(omega, inner[1]),
        _sum(a, inner[2], coriolis, coriolis),
        _sum(alpha, inner[3], cross(omega, inner[1])),
    )


def _sum(*vectors: Three) -> Three:
    return [*map(sum, zip(*vectors, strict=True))]


class _JointTracker(Tracker):
    """Only the joints that move the tool count, so that a gripper's fingers spoil nothing."""

    def __init__(self, group: JointGroup, moving: set[int]) -> None:
        self._columns = [k for k, index in enumerate(group.indices) if index in moving]
        self._group, self._is_whole = group, len(self._columns) == len(group.indices)
        self._turns = [group.turns[k] for k in self._columns]
        self.places = group.places if self._is_whole else [group.indices[k] for k in self._columns]
        super().__init__(group, len(self._columns))

    def read(self, index: int) -> tuple[Values, Values]:
        group = self._group
        q, v = group.values[index], group.velocities.get(group.stamps[index], ())
        if self._is_whole:
            return q, v
        return [q[k] for k in self._columns], v and [v[k] for k in self._columns]

    def difference(self, origin: Values, value: Values) -> Values:
        return difference(self._turns, origin, value)


class _PoseTracker(Tracker):
    """It reads the chain at the stamps of its slowest transform. The coordinates are the top's."""

    def __init__(self, chain: Chain) -> None:
        self._chain = chain
        super().__init__(max(chain.histories, key=lambda each: each.usual_step()), 6)

    def read(self, index: int) -> tuple[Values, Values] | None:
        with suppress(SampleError):
            return self._chain.at_time(self._history.stamps[index]), ()
        return None

    def difference(self, origin: Values, value: Values) -> Values:
        shift = value[9] - origin[9], value[10] - origin[10], value[11] - origin[11]
        return (*shift, *flat.turn(origin, *flat.turn_between(origin, value)))
