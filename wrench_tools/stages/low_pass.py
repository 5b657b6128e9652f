"""`low_pass_hz`: a first-order low-pass filter."""

from math import exp, tau

from wrench_tools.spatial import flat
from wrench_tools.spatial.flat import Six
from wrench_tools.stages.base.events import Tared, TimeWentBack
from wrench_tools.stages.base.sample import Context, Sample
from wrench_tools.stages.base.stage import Stage
from wrench_tools.tool.state import ZERO


class LowPass(Stage):
    """It goes by the samples' times, so that its corner frequency holds at any rate.

    The state outlasts a change of the tool: one raw sample in its place could be a touch.
    """

    name = "filter"
    _state: Six = ()
    _time, _place = 0, ("", "")

    def prepare(self, context: Context) -> None:
        place = context.convention.axes, context.convention.about
        if place != self._place:
            self._place, self._state = place, ()
        self._hertz = self.cell.settings.low_pass_hz
        self._context = context._replace(notes={**context.notes, "low_pass_hz": self._hertz})

    def run(self, sample: Sample) -> None:
        step = sample.time - self._time
        if not self._state:
            self._state, self._time = sample.wrench, sample.time
        elif step >= 0:  # or else the sample is out of order
            share = 1 - exp(-tau * self._hertz * step / 1e9)
            change = flat.scale(flat.subtract(sample.wrench, self._state), share, share)
            self._state, self._time = flat.add(self._state, change), sample.time
        sample.wrench, sample.context = self._state, self._context

    def on_event(self, event: object) -> None:
        if isinstance(event, Tared) and self._state:
            self._state = ZERO  # after a tare, the mean is zero
        elif isinstance(event, TimeWentBack):
            self._state = ()
