"""What a sensor reads because of a body that hangs on it."""

from wrench_tools.config.settings import Settings
from wrench_tools.frames.clock import Moment
from wrench_tools.frames.source import PoseSource
from wrench_tools.spatial import flat
from wrench_tools.spatial.flat import FlatPose, Six, cross
from wrench_tools.tool.motion import Rates
from wrench_tools.tool.state import Body


class BodyLoad:
    """f = m (g − a − α × c − ω × (ω × c)) and n = c × f − I α − ω × I ω, in the body's `frame`."""

    def __init__(self, body: Body, frame: str, poses: PoseSource, settings: Settings) -> None:
        self._body, self._gravity = body, settings.poses.gravity
        self._chain = poses.chain(settings.poses.gravity_frame or poses.root(), frame)
        self._tensor = (*body.inertia, 0.0, 0.0, 0.0)
        self.can_move = not self._chain.fixed

    def at(self, moment: Moment) -> Six:
        """Return the weight."""
        return self._weight(self._chain.at_for(moment, self._force))

    def inertial(self, rates: Rates) -> Six:
        """Return the rest of the load."""
        (_, omega, (x, y, z), alpha), (mass, com, _, _) = rates, self._body
        (a, b, c), (d, e, f) = cross(alpha, com), cross(omega, cross(omega, com))
        force = -mass * (x + a + d), -mass * (y + b + e), -mass * (z + c + f)
        (x, y, z), (a, b, c) = cross(com, force), flat.turn(self._tensor, *alpha)
        d, e, f = cross(omega, flat.turn(self._tensor, *omega))
        return (*force, x - a - d, y - b - e, z - c - f)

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
