"""What the two stages about the clock share: the poses that a wrong time would change."""

from contextlib import suppress
from operator import mul, sub

from wrench_tools.config.parameters import STATICS
from wrench_tools.errors import SampleError
from wrench_tools.frames.source import AnyHistory, Chain
from wrench_tools.spatial import flat
from wrench_tools.spatial.flat import Six
from wrench_tools.stages.base.sample import Context, Sample
from wrench_tools.stages.base.stage import Stage
from wrench_tools.tool.state import ZERO, ToolState


class ClockStage(Stage):
    """`turns` lead from the input's axes to those of the outputs that move against them.

    `world_T_input` is None unless the reading holds the known weight of a tool that can move.
    """

    is_output = False  # if so, only its own turn counts

    def prepare(self, context: Context) -> None:
        self.given, given = context, self.cell.settings.input
        self.is_on = given.stamp == "auto" and "delay" not in context.notes
        self._factors = [context.convention.scales[0] * each for each in given.scale[:3]]
        self._turn = given.turn
        self._state: ToolState | None = None
        self.histories: list[AnyHistory] = []

    def find_chains(self) -> bool:
        """Return whether a pose matters. If a frame is unknown, a later stage says so."""
        if (state := self.cell.tool.state) is not self._state:
            self.histories = []
            with suppress(SampleError):
                self._find_chains(state)
                self._state = state
        return bool(self.histories)

    def force(self, sample: Sample) -> Six:
        """Return the force in N, less the sensor's zero."""
        force = map(mul, sample.reading, self._factors)
        return list(map(sub, flat.turn(self._turn, *force) if self._turn else force, self._zero))

    def up_to_last_pose(self, time: int) -> int:
        return min([time, *(history.stamps[-1] for history in self.histories if history.stamps)])

    def _find_chains(self, state: ToolState) -> None:
        given, settings, chain = self.given.convention, self.cell.settings, self.poses.chain
        own = [each for each in settings.outputs if each.name == self.name and self.is_output]
        outputs = own or settings.outputs
        targets = {frame for each in outputs for frame in (each.axes, each.about) if frame}
        if settings.node == STATICS:
            targets.add(self.poses.root())
        chains = [chain(target, given.axes) for target in sorted(targets)]
        self.turns = [each for each in chains if not each.fixed]
        self.world_T_input: Chain | None = None
        self._zero: Six = ZERO
        body = state.body if self.given.has_part else state.payload
        fixed = (body or state.tare) and chain(given.axes, state.sensor_frame(given)).fixed
        if fixed and "estimated" not in self.given.notes:
            self._zero = flat.rotate(fixed, flat.add(state.bias, state.tare or ZERO))
            if body and not (to_world := chain(self.cell.poses.world(), given.axes)).fixed:
                self.world_T_input, self.mass = to_world, body.mass
                self.com = flat.compose(fixed, (*flat.IDENTITY[:9], *body.com))[9:]
        moving = [self.world_T_input] if self.world_T_input else self.turns
        self.histories = [history for each in moving for history in each.histories]
