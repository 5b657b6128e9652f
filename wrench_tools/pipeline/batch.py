"""The nodes' own steps, over a scene's columns in place of one sample at a time."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from wrench_tools.config.settings import (
    Compensation,
    Input,
    Output,
    nanoseconds,
    outputs_of,
    timing_of,
)
from wrench_tools.errors import SampleError
from wrench_tools.frames.recorded import NO_POSE
from wrench_tools.frames.source import PoseSource, Timing
from wrench_tools.pipeline.compensation import LowPass, compensated, notes_of, payload_remover
from wrench_tools.pipeline.intake import Intake, in_si_on_robot, saturated
from wrench_tools.pipeline.joint_loads import JointLoads
from wrench_tools.pipeline.lane import Tally
from wrench_tools.pipeline.route import route
from wrench_tools.pipeline.tool_load import too_slow
from wrench_tools.pipeline.transformer import header_frame, output_convention
from wrench_tools.robot.scene import Scene
from wrench_tools.robot.series import Efforts, Wrenches
from wrench_tools.sensor.readings import LEVEL
from wrench_tools.spatial import flat
from wrench_tools.spatial.arrays import Array
from wrench_tools.spatial.convention import SIGNS, Convention

_NOT_FINITE = SampleError("not finite", "they hold NaN or infinity")
_NO_POSITION = (
    "the table has rotations but no x y z, so it cannot give a torque about another point. "
    "Ask for the axes alone, as in outputs: {contact: {axes: base}}"
)


class Batch:
    """One node's work. A sample that does not reach every output is dropped, under its cause."""

    def __init__(self, node: str, values: Mapping[str, Any]) -> None:
        self.tally, self._values = Tally(node), values
        self._input, self.settings = Input.of(values), Compensation.of(values)
        self._outputs = outputs_of(values) if node == "wrench_transformer" else None
        self._timing, self._prefix = timing_of(values), values["frame_prefix"].lstrip("/")
        self._low_pass = LowPass(self.settings.low_pass_hz)
        self._given: Convention | None = None
        self._alive: Any = None
        self._notes: dict[str, object] = {}

    def run(self, scene: Scene) -> tuple[list[Wrenches | Efforts], Any]:
        """Return the outputs, and which of the scene's samples reached them all."""
        self._alive = np.ones(len(scene.stamps), bool)
        self.tally.received += len(scene.stamps)
        try:
            results = self._results(scene)
        except SampleError as error:
            results = []
            self._drop(self._alive, error)
        step = self.settings.inertia_step
        no_pose = too_slow(step) if 0 < step < nanoseconds(scene.pose_period) else NO_POSE
        for result in results:
            if result.name != "torque" or isinstance(result, Wrenches):  # it lacks both ends
                self._drop(~result.known, no_pose)
        self.tally.published += int(self._alive.sum())
        return results, self._alive

    def _results(self, scene: Scene) -> list[Wrenches | Efforts]:
        settings, intake = self.settings, intake_of(scene, self._input)
        times, self._notes = scene.stamps - intake.delay, intake.notes | notes_of(settings)
        convention = convention_of(scene, intake)
        if scene.gravity and (scene.base == LEVEL or not self._values["gravity_frame"]):
            is_default = settings.gravity.vector == (0.0, 0.0, -9.81)
            vector = scene.gravity if is_default or scene.base == LEVEL else settings.gravity.vector
            settings = replace(settings, gravity=replace(settings.gravity, vector=vector, frame=""))
        if self._outputs is None:
            model = scene.model(self._timing, self._prefix)
            step = nanoseconds(max(self._values["inertia_step"] / 2, scene.pose_period))
            loads = JointLoads(model, settings, times, step)
            if not scene.has_wrenches:
                return [*loads.without_contact(self._input.facts.get("acts_on", ""))]
            wrenches, given = self._clean(scene, convention, times, model, settings)
            has_inertia = convention.weight != "removed" and not settings.inertia_step
            return [*loads.with_contact(given, wrenches, has_inertia or intake.leaves_inertia)]
        poses = scene.poses(self._timing, self._values["pose_source"], self._prefix)
        wrenches, given = self._clean(scene, convention, times, poses, settings)
        return [self._output(each, scene, poses, given, times, wrenches) for each in self._outputs]

    def _clean(
        self,
        scene: Scene,
        convention: Convention,
        times: Any,
        poses: PoseSource,
        settings: Compensation,
    ) -> tuple[Array, Convention]:
        """Do what the intake and the compensator do."""
        self._drop(~(abs(scene.wrenches).sum(axis=1) < flat.LARGEST), _NOT_FINITE)
        wrenches = np.where(self._alive[:, None], scene.wrenches, np.nan)
        wrenches *= np.repeat(convention.scales, 3)
        limits = self._input.limits
        if limits and (over := (abs(wrenches) >= limits).any(axis=1)).any():
            self._drop(over, saturated(wrenches[over][0], limits))
            wrenches[over] = np.nan
        given = in_si_on_robot(convention)
        wrenches = np.stack(payload_remover(settings, poses, given)(times, wrenches.T), axis=1)
        if settings.low_pass_hz:
            if given != self._given:
                self._given = given
                self._low_pass.reset()
            rows = np.isfinite(wrenches).all(axis=1)
            smooth = map(self._low_pass, times[rows].tolist(), wrenches[rows].tolist())
            wrenches[rows] = np.reshape(list(smooth), (-1, 6))
        return wrenches, compensated(given, settings)

    def _output(
        self,
        output: Output,
        scene: Scene,
        poses: PoseSource,
        given: Convention,
        times: Any,
        wrenches: Array,
    ) -> Wrenches:
        convention = output_convention(output, given)
        follow = route(poses, given, convention.axes, convention.about)
        if convention.about != given.about and not all(
            e.has_position for e in scene.edges.values()
        ):
            raise SampleError("no pose", _NO_POSITION)
        values = SIGNS[output.sign] * np.stack(follow(times, wrenches.T), axis=1)
        frame, own_axes = header_frame("wrench_transformer", output, convention), None
        if frame != convention.axes:
            rotation = poses.chain(convention.about, convention.axes).at(times)[:9]
            own_axes = np.stack(np.broadcast_arrays(*rotation, times)[:9], axis=1)
        return Wrenches(output.name, frame, values, convention, self._notes, own_axes)

    def _drop(self, rows: Any, error: SampleError) -> None:
        if count := int((rows & self._alive).sum()):
            self.tally.drop(error, count)
            self._alive = self._alive & ~rows


def intake_of(scene: Scene, settings: Input) -> Intake:
    intake = Intake(settings, scene.poses(Timing(), "tf2"), lambda *_: None)
    intake.declare(None if settings.sibling == "ignore" else scene.sibling)
    if settings.sibling == "required" and not intake.has_sibling:
        raise SampleError("no convention", "input.convention is required, but none was recorded")
    return intake


def convention_of(scene: Scene, intake: Intake) -> Convention:
    """Return what a scene's wrenches mean, by the live nodes' rules."""
    convention = intake.resolve(scene.frame)
    if scene.has_units and (convention.force_unit, convention.torque_unit) != ("N", "N*m"):
        raise SampleError(
            "bad convention", "the table's header names its units, so set no other unit"
        )
    return convention
