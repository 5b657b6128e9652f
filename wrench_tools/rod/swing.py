"""What a rod does while its mount moves, and afterwards."""

from dataclasses import dataclass, replace
from math import ceil

import numpy as np

from wrench_tools.errors import WrenchToolsError
from wrench_tools.rod.grid import Grid
from wrench_tools.rod.mechanics import Drive, down, drives
from wrench_tools.rod.move import Move
from wrench_tools.rod.properties import Properties, not_negative, positive
from wrench_tools.rod.rest import Rest
from wrench_tools.rod.stepper import Stepper
from wrench_tools.spatial import flat
from wrench_tools.spatial.arrays import Array
from wrench_tools.spatial.vectors import Wrench

MOST_STEPS = 500_000
_SHAPES = 100
_SETTLING_PERIODS = 3
_DENSE = 0.015  # seconds: rows closer than this are samples of a path, not waypoints


@dataclass(frozen=True, eq=False)
class Swing:
    """A simulated motion. Places and speeds are in the frame of the poses; see docs/rods.md."""

    times: Array
    tips: Array
    tip_speeds: Array
    base_wrenches: Wrench  # the rod on its mount, in the mount's axes and about its origin
    offsets: Array  # of the tip from where it comes to rest, in the mount's axes
    move_end: float
    shape_times: Array
    shapes: Array
    is_rough: bool  # the mount's acceleration is noise or an impulse, at the scale of a step

    @property
    def residual_swing(self) -> float:
        """The tip's largest distance from its resting place, once the mount has stopped."""
        return float(np.linalg.norm(self.offsets[self.times >= self.move_end], axis=1).max())


class Simulation:
    """Runs moves that share their first pose. `gravity` is in the frame of the poses."""

    def __init__(
        self,
        rod: Properties,
        gravity: Array,
        settle: float | None,
        step: float | None,
        smoothing: float,
    ) -> None:
        self.grid, self.gravity = Grid(rod), gravity
        self._settle = None if settle is None else positive("settle", settle)
        self._step = None if step is None else positive("step", step)
        self._smoothing = not_negative("smoothing", smoothing)
        bare = Grid(replace(rod, tip_force=(0, 0, 0), tip_torque=(0, 0, 0)))
        self._unloaded = Rest(bare, np.zeros(3), np.zeros(0)).frequencies()[0]

    def frequencies(self, move: Move, time: float) -> Array:
        """Return the natural frequencies in a pose of the move, without a buckled rod's 0 Hz."""
        hertz = Rest.resolved(self.grid, down(move.at(time), self.gravity)).frequencies()
        return np.maximum(hertz[hertz > 0], self._unloaded / 4)

    def run(self, move: Move) -> Swing:
        times = self._times(move)
        width = max(times[1], self._smoothing)
        lead = ceil(self._smoothing / times[1])  # smoothing spreads the start to before it
        times = np.concatenate([-times[1] * np.arange(lead + 1, 0, -1), times])
        before, now, after = move.around(times, width)
        all_drives = np.moveaxis(drives(before, now, after, width, self.gravity), -1, 0).copy()

        stepper = Stepper.at_rest(self.grid, all_drives[0, 0], times[0])
        tips, speeds, wrenches = (np.empty((len(times), size)) for size in (3, 3, 6))
        shown = np.unique(np.linspace(lead + 1, len(times) - 1, _SHAPES).astype(int))
        shapes = dict.fromkeys(shown.tolist(), np.zeros(0))
        for index, drive in enumerate(all_drives):
            if index:
                stepper.advance(times[index] - times[index - 1], Drive(*drive))
            balance, posture = stepper.balance, stepper.posture
            tips[index], wrenches[index] = posture.tip, balance.on_mount()
            speeds[index] = posture.grid.integral[-1] @ balance.tangent_rates
            if index in shapes:
                shapes[index] = _placed(move.at(times[index]), posture.points())

        rest = Rest(posture.grid, down(move.at(move.duration), self.gravity), posture.q)
        of_mount = (np.array(after[9:]) - np.array(before[9:])) / (2 * width)
        speeds = np.linalg.norm(of_mount + np.array(flat.turn(now, *speeds.T)), axis=0)
        kept = slice(lead + 1, None)
        return Swing(
            times[kept],
            _placed(now, tips)[kept],
            speeds[kept],
            Wrench.from_vector(wrenches[kept], "force_torque"),
            tips[kept] - rest.posture.tip,
            move.duration,
            times[shown],
            np.array(list(shapes.values())),
            self._is_rough(move, times, width),
        )

    def _is_rough(self, move: Move, times: Array, width: float) -> bool:
        """Compare the peak acceleration of a rigid rod, by differences over two widths."""
        peaks, length = [], self.grid.rod.length
        spacing = float(np.median(np.diff(move.times)))
        for span in (width, 3 * max(width, spacing if spacing < _DENSE else 0)):
            _, alpha, linear = abs(np.array(flat.motion(*move.around(times, span), span)))
            peaks.append((linear + length * alpha).max())
        return bool(peaks[0] > 1.3 * peaks[1] + 0.01)

    def _times(self, move: Move) -> Array:
        first, last = (self.frequencies(move, time)[0] for time in (0, move.duration))
        period = 1 / max(first, last, self._unloaded)
        usual = min(max(period / 160, 5e-4), period / 20, 5e-3, move.duration / 50)
        step = self._step or usual
        if step > move.duration / 20:
            raise WrenchToolsError(f"step is {step:g} s; it must be at most 1/20 of the move")
        duration = move.duration + (self._settle or _SETTLING_PERIODS / last)
        if (count := ceil(duration / step)) + self._smoothing / step > MOST_STEPS:
            raise WrenchToolsError(
                f"{duration:.3g} s in steps of {step:.2g} s are more than {MOST_STEPS:,} steps. "
                "Shorten the move or the settling, or give a longer step"
            )
        return step * np.arange(count + 1.0)


def _placed(base_T_mount: flat.FlatPose, points_in_mount: Array) -> Array:
    turned = flat.turn(base_T_mount, *points_in_mount.T)
    return np.array(turned).T + np.array(base_T_mount[9:]).T
