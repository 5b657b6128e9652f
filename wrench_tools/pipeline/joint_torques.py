"""The outputs of statics: joint torques for each wrench, and for each joint state."""

from abc import abstractmethod
from collections.abc import Sequence
from math import nan

import numpy as np

from wrench_tools.errors import Cause, SampleError, listed
from wrench_tools.pipeline.contact import loaded_link, with_tool
from wrench_tools.pipeline.estimator import Estimator
from wrench_tools.pipeline.poses import Poses
from wrench_tools.pipeline.results import Result, TorqueResult
from wrench_tools.pipeline.route import Route
from wrench_tools.pipeline.sample import Context, JointSample, Sample
from wrench_tools.pipeline.silent_joints import SilentJoints
from wrench_tools.pipeline.stage import Stage
from wrench_tools.problems import Tally
from wrench_tools.spatial import flat
from wrench_tools.spatial.arrays import Array
from wrench_tools.spatial.flat import LARGEST


class TorqueStage(Stage[Result]):
    """A stage with its own copy of the model, which carries the tool of the samples' context."""

    def __init__(self, poses: Poses) -> None:
        self._poses, self._model, self.silent = poses, poses.model, SilentJoints(poses)

    def prepare(self, context: Context) -> None:
        poses, settings = self._poses.extended, self._poses.settings
        self._tree, self._root = with_tool(poses, context), poses.root()
        if not self._tree.joints:
            raise SampleError(Cause.NO_ROBOT_MODEL, "the robot's URDF has no joint that moves")
        self.silent.prepare(self._tree, context)
        self._root_T_world = poses.chain(self._root, settings.gravity_frame or self._root)
        if self._root_T_world.fixed:
            self._tree.set_gravity(
                flat.as_array(flat.turn(self._root_T_world.fixed, *settings.gravity))
            )

    def do_without(self, sample: Sample) -> bool:
        return self.silent.do_without(sample)

    def _positions(self, sample: Sample, exact: Sequence[int] = ()) -> Array:
        if self.silent.defaults:
            self.silent.forget_those_that_spoke()
        return self._model.positions(sample, exact, self.silent.defaults)

    @abstractmethod
    def _torques(self, q: Array, wrench: Array) -> Array:
        """Return the torques of one sample."""

    def _each_row(self, sample: Sample, q: Array, wrench: Array) -> Array:
        """Call `_torques` for the sample, or for each of a batch, under its own gravity."""
        gravity = None
        if not self._root_T_world.fixed:
            in_root = flat.turn(self._root_T_world.at(sample), *self._poses.settings.gravity)
            gravity = flat.as_array(in_root).reshape(-1, 3)
        elif q.ndim == 1:
            return self._torques(q, wrench)
        rows = []
        for row, state in enumerate(zip(np.atleast_2d(q), np.atleast_2d(wrench), strict=True)):
            if gravity is not None:
                self._tree.set_gravity(gravity[row])
            rows.append(self._torques(*state))
        return rows[0] if q.ndim == 1 else np.stack(rows, axis=-2)

    def _result(self, name: str, sample: Sample, q: Array, torques: Array) -> TorqueResult:
        joints = self._tree.joints
        return TorqueResult(name, sample.stamp, sample.row, self._root, joints, q, torques)


class ContactTorques(TorqueStage):
    """`external` is JᵀW of the contact alone, and `holding` is gravity less that."""

    name, doubt = "external", ""

    def prepare(self, context: Context) -> None:
        given, poses, prefix = context.convention, self._poses.extended, self._model.prefix
        link = loaded_link(poses, given, bool(context.tool.payload))
        super().prepare(context)
        tree = self._tree
        self._frame, self._joints = tree.frame(link), tree.joints_between(tree.root, link)
        poses.chain(self._root, prefix + link)  # so that the clock check sees these joints in use
        self._to_link = Route(poses, given, (prefix + link, prefix + link))
        self._tool = tree.bodies(tree.links_from(link)) if given.weight == "included" else []
        self.doubt = ""
        is_outside = given.acts_on not in (link, prefix + link)
        if self._tool and is_outside and (mass := tree.inertials[link].mass):
            self.doubt = (
                f"{given.acts_on!r} is not in the URDF. It hangs from {link!r}, whose {mass:g} kg "
                "now count as part of the tool. If that is wrong, set input.acts_on"
            )

    def run(self, sample: Sample) -> list[Result]:
        q = self._positions(sample, self._joints)
        wrench_in_link = flat.as_array(self._to_link.follow(sample.wrench, sample))
        gravity, external = self._each_row(sample, q, wrench_in_link)
        return [
            self._result("external", sample, q, external),
            self._result("holding", sample, q, gravity - external),
        ]

    def _torques(self, q: Array, wrench: Array) -> Array:
        tree = self._tree
        if self._tool:
            wrench = wrench - tree.weight(q, self._tool, self._frame)
        return np.array((tree.gravity_torques(q), wrench.dot(tree.jacobian(q, self._frame))))


class GravityTorques(TorqueStage):
    """`gravity` and, for a joint state with velocities or efforts, `coriolis` and `estimated`."""

    name = "gravity"

    def __init__(self, poses: Poses, estimate_link: str = "") -> None:
        super().__init__(poses)
        self.coriolis = Tally("coriolis")
        self.estimator = Estimator(poses.model, estimate_link) if estimate_link else None

    def run(self, sample: Sample) -> list[Result]:
        q = self._positions(sample)
        no_wrench = q[..., :0]
        expected = self._each_row(sample, q, no_wrench)
        results: list[Result] = [self._result("gravity", sample, q, expected)]
        if not isinstance(sample, JointSample):
            return results
        v = np.array([sample.velocities.get(name, nan) for name in self._tree.joints])
        if self.silent.defaults:
            v[list(self.silent.defaults)] = 0
        if v.dot(v) < LARGEST:
            coriolis = self._tree.coriolis_torques(q, v)
            results.append(self._result("coriolis", sample, q, coriolis))
            self.coriolis.accept()
            expected = expected + coriolis
        else:
            names = listed(np.array(self._tree.joints)[~(v * v < LARGEST)].tolist())
            words = f"~/coriolis is silent, because joint_states has no velocity for {names}"
            self.coriolis.refuse(SampleError(Cause.NO_VELOCITY, words))
        if self.estimator:
            results += self.estimator.run(sample, q, expected)
        return results

    def _torques(self, q: Array, wrench: Array) -> Array:
        return self._tree.gravity_torques(q)
