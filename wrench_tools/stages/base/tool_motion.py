"""The motion of the sensor's frame, which all stages of a node share."""

from contextlib import suppress

from wrench_tools.errors import SampleError
from wrench_tools.spatial import flat
from wrench_tools.stages.base.poses import Poses
from wrench_tools.tool.motion import AT_REST, JointSegment, Rates, Segment, TfSegment, carried

_HELP = (
    "Send joint_states at 100 Hz or more, with velocities and the stamps of their measurement, "
    "and give the robot_description"
)
_FRESH = 1_500_000  # ns for which one answer serves
_PATIENCE = 1_000_000_000


class ToolMotion:
    """`share` is how much of the predicted load is removed at present.

    `why_poor` says why the arm's stream is too poor, and `why_no_base` why a moving base's is.
    """

    def __init__(self, poses: Poses, frame: str) -> None:
        self._poses, self._frame = poses, frame
        self.share, self.why_poor, self.why_no_base = 1.0, "", ""
        self._version, self._time, self._unknown_since = (-1, -1), -_PATIENCE, 0
        self._rates: Rates | None = None
        poses.needs_joints = True

    def at(self, time: int) -> Rates | None:
        """Return None while nothing is known of the motion."""
        if self._rates and 0 <= time - self._time < _FRESH:
            return self._rates
        poses = self._poses
        if (version := (poses.source.version, poses.model.version)) != self._version:
            self._version = version
            self._find_segments()
        if self._rates or abs(time - self._time) > _PATIENCE // 2:
            self._unknown_since = time
        self._time, self._rates = time, None
        if self._arm and (rates := self._arm.rates(time)):
            self._rates, self.why_poor = self._with_ends(self._arm, rates, time), _why(self._arm)
        whole = self._whole if self.why_poor or not self._rates else None
        if whole and (rates := whole.rates(time)):
            self._rates, self.why_poor = rates, _why(whole)
        if not (self._rates or self.why_poor) and time - self._unknown_since > _PATIENCE:
            self.why_poor = f"no steady stream of poses lies near the wrench's stamps. {_HELP}"
        if not poses.source.has_positions:
            self.why_poor = "the table has rotations but no positions. Record x y z too"
        return self._rates

    def _with_ends(self, arm: Segment, rates: Rates, time: int) -> Rates:
        """A base whose transforms are poor counts as at rest, and the arm's motion still counts."""
        if self._base.trackers:
            of_base, self.why_no_base = self._base.rates(time), _why(self._base)
            if of_base and not self.why_no_base:
                rates = carried(of_base, arm.pose(), rates)
        if self._tip:
            of_tip = self._tip.rates(time) or AT_REST
            rates = carried(rates, self._tip.pose(), of_tip)
        return rates

    def _find_segments(self) -> None:
        """The way is either base, arm and tip, or the whole of it in tf."""
        poses, frame, world = self._poses, self._frame, self._poses.world()
        self._arm: Segment | None = None
        self._whole = None if poses.use_model else self._segment(world, frame)
        with suppress(SampleError):  # there may be no URDF, or tf may lack its links
            link = poses.extended.carrier(frame)
            self._base = self._segment(world, poses.model.root())
            self._tip = None if link == frame else self._segment(link, frame)
            self._arm = JointSegment(poses.model, poses.model.require_link(link))
            if not self._arm.trackers and poses.tf:
                self._arm, self._whole = None, self._segment(world, frame)

    def _segment(self, target: str, source: str) -> Segment:
        pose, tf = self._poses.source.chain(target, source).fixed, self._poses.tf
        if pose or not tf:
            return Segment(pose or flat.IDENTITY)
        return TfSegment(tf.chain(target, source))


def _why(segment: Segment) -> str:
    reasons = (each.why_poor for each in segment.trackers)
    return next((f"{words}. {_HELP}" for words in reasons if words), "")
