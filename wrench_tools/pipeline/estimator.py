"""The wrench on a link, from the torques that the joints measure."""

from collections.abc import Callable, Mapping
from math import nan

import numpy as np

from wrench_tools.errors import SampleError, listed
from wrench_tools.pipeline.lane import Step, Tally
from wrench_tools.robot.inverse_statics import estimate, in_words
from wrench_tools.robot.poses import ModelPoses
from wrench_tools.spatial.arrays import Array
from wrench_tools.spatial.convention import Convention
from wrench_tools.spatial.flat import LARGEST

# The stamp, the positions, the torques that the model expects, and the measured ones by name.
Estimate = Callable[[int, Array, Array, Mapping[str, float]], None]


class Estimator:
    def __init__(
        self, model: ModelPoses, frame: str, connect: Callable[[Convention], Step]
    ) -> None:
        self._model, self._frame, self._connect = model, frame, connect
        self.tally = Tally("estimated")

    def plan(self) -> Estimate:
        """Return the step for the present model. It counts its failures here, and raises none."""
        solve: Estimate | None = None

        def step(stamp: int, q: Array, expected: Array, efforts: Mapping[str, float]) -> None:
            nonlocal solve
            self.tally.received += 1
            try:
                solve = solve or self._solver()
                solve(stamp, q, expected, efforts)
                self.tally.published += 1
            except SampleError as error:
                self.tally.drop(error)

        return step

    def _solver(self) -> Estimate:
        tree, name = self._model.tree, self._frame
        link = name if name in tree.description.links else self._model.require_link(name)
        frame, joints = tree.frame(link), tree.joints_between(tree.root, link)
        name = self._model.prefix + link
        send = self._connect(Convention(name, name, name, weight="removed"))

        def solve(stamp: int, q: Array, expected: Array, efforts: Mapping[str, float]) -> None:
            measured = {tree.joints[k]: efforts.get(tree.joints[k], nan) for k in joints}
            if missing := [joint for joint, value in measured.items() if not abs(value) < LARGEST]:
                raise SampleError("no effort", f"joint_states has no effort for {listed(missing)}")
            external = np.zeros(len(q))
            external[joints] = expected[joints] - list(measured.values())
            wrench, blind = estimate(tree, tree.jacobian(q, frame), external)
            if blind.shape[0]:
                raise SampleError(
                    "singular",
                    lambda: (
                        f"~/estimated/wrench is silent: in {name!r}, the joints cannot feel "
                        + in_words(blind)
                    ),
                )
            send(stamp, stamp, wrench.as_vector("force_torque").tolist())

        return solve
