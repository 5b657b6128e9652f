"""`gravity` and, for a joint state with velocities, `coriolis`."""

import numpy as np

from wrench_tools.errors import Cause, SampleError, listed
from wrench_tools.problems import Tally
from wrench_tools.spatial.arrays import Array
from wrench_tools.spatial.flat import LARGEST
from wrench_tools.stages.base.cell import Cell
from wrench_tools.stages.base.sample import Sample
from wrench_tools.stages.torques.torque_stage import TorqueStage


class GravityTorques(TorqueStage):
    name = "gravity"

    def __init__(self, cell: Cell) -> None:
        super().__init__(cell)
        self._coriolis = Tally("coriolis")

    def run(self, sample: Sample) -> None:
        if self._no_masses:
            return
        tree, q = self._tree, self._positions(sample)
        gravity = tree.gravity_torques(q)
        self._emit("gravity", sample, q, gravity)
        if not self.cell.has_wrenches:  # so gravity is the whole load
            self._note_load(gravity)
        if sample.joints.names:  # or else the sample is a row of a recording
            self._emit_coriolis(sample, q, gravity)

    def _emit_coriolis(self, sample: Sample, q: Array, gravity: Array) -> None:
        tree, v = self._tree, self._rates(sample.joints.velocities)
        if v.dot(v) < LARGEST:
            self._emit("coriolis", sample, q, tree.bias_torques(q, v) - gravity)
            self._coriolis.published += 1
        else:
            names = listed(np.array(tree.joints)[~(v * v < LARGEST)].tolist())
            words = f"~/coriolis is silent, because joint_states has no velocity for {names}"
            self._coriolis.drop(SampleError(Cause.NO_VELOCITY, words))

    def tallies(self) -> list[Tally]:
        return [self.tally, self._coriolis]
