"""What a sensor reads because of a body that hangs on it."""

from wrench_tools.config.settings import Settings
from wrench_tools.errors import Cause, SampleError
from wrench_tools.frames.clock import Moment
from wrench_tools.frames.source import PoseSource
from wrench_tools.spatial import flat
from wrench_tools.spatial.flat import FlatPose, Six, cross
from wrench_tools.tool.state import Body


class BodyLoad:
    """f = m (g − a − α × c − ω × (ω × c)) and n = c × f − I α − ω × I ω, in the body's `frame`.

    The motion counts only with `compensate_inertia`.
    """

    def __init__(self, body: Body, frame: str, poses: PoseSource, settings: Settings) -> None:
        self._body, self._gravity = body, settings.poses.gravity
        self._chain = poses.chain(settings.poses.gravity_frame or poses.root(), frame)
        is_moving = settings.compensate_inertia and not self._chain.fixed
        self._step = settings.inertia_step if is_moving else 0
        self._max_gap = min(settings.poses.rules.max_gap, self._step * 11 // 10)
        if is_moving and not poses.has_positions:
            raise SampleError(Cause.NO_POSE, "compensate_inertia needs the positions x y z")

    def at(self, moment: Moment) -> Six:
        if not self._step:
            return self._weight(self._chain.at_for(moment, self._force))
        if moment.is_unstamped:
            raise SampleError(Cause.NO_POSE, "compensate_inertia needs a stamp, but the stamp is 0")
        # The latest pose comes first, because it is the one to wait for.
        after, before, now = (self._pose(moment, steps) for steps in (1, -1, 0))
        return flat.subtract(self._weight(now), self._inertial_load(before, now, after))

    def _force(self, world_T_body: FlatPose) -> Six:
        return self._weight(world_T_body)[:3]

    def _weight(self, world_T_body: FlatPose) -> Six:
        a, b, c, d, e, f, g, h, i, _, _, _ = world_T_body
        (gx, gy, gz), mass = self._gravity, self._body.mass
        force = (
            mass * (a * gx + d * gy + g * gz),
            mass * (b * gx + e * gy + h * gz),
            mass * (c * gx + f * gy + i * gz),
        )
        return (*force, *cross(self._body.com, force))

    def _inertial_load(self, before: FlatPose, now: FlatPose, after: FlatPose) -> Six:
        com, inertia = self._body.com, (*self._body.inertia, 0.0, 0.0, 0.0)
        omega, alpha, linear = flat.motion(before, now, after, self._step / 1e9)
        of_com = zip(linear, cross(alpha, com), cross(omega, cross(omega, com)), strict=True)
        force = [self._body.mass * (a + b + c) for a, b, c in of_com]
        spin = cross(omega, flat.turn(inertia, *omega))
        torque = zip(cross(com, force), flat.turn(inertia, *alpha), spin, strict=True)
        return (*force, *(a + b + c for a, b, c in torque))

    def _pose(self, moment: Moment, steps: int) -> FlatPose:
        """Refuse poses that lie further apart than the step: a straight line hides acceleration."""
        time = moment.time + steps * self._step
        try:
            for history in self._chain.histories:
                history.around(time, self._max_gap)
        except SampleError as error:
            if error.cause is Cause.GAP_IN_THE_POSES:
                error.words = (
                    f"compensate_inertia needs a pose every {self._step / 1e9:g} s: publish poses "
                    "faster, use pose_source 'model', or raise inertia_step"
                )
            raise
        return self._chain.at(Moment(time, moment.arrived))
