"""Scenes to `Readings`: each wrench beside the pose of the sensor in the base."""

from dataclasses import dataclass, replace

import numpy as np

from wrench_tools.config.settings import Input
from wrench_tools.errors import SampleError, WrenchToolsError, listed
from wrench_tools.frames.source import PoseSource, Timing, UnknownFrame
from wrench_tools.pipeline.batch import convention_of, intake_of
from wrench_tools.pipeline.intake import Intake
from wrench_tools.pipeline.route import route
from wrench_tools.robot.scene import Scene
from wrench_tools.sensor.readings import LEVEL, Readings
from wrench_tools.spatial import flat
from wrench_tools.spatial.arrays import Array

MOST_READINGS = 300_000
_BETWEEN_RUNS = 10 * 10**9


@dataclass
class Gatherer:
    """Keeps `every` n-th sample. With `facts` None they stay raw; else they become SI, on the robot
    and at the sensor, as far as those facts and a recorded convention say."""

    frame: str = ""
    base: str = ""
    gravity: tuple[float, ...] | None = None
    delay: int = 0
    facts: dict[str, str] | None = None
    every: int = 1

    def __post_init__(self) -> None:
        self._rows: list[Array] = []
        self._shape: Readings | None = None
        self._origin, self._seen = 0, 0
        self._last: int | None = None
        self.problem: SampleError | None = None

    def add(self, scene: Scene) -> None:
        rows = slice(-self._seen % self.every, None, self.every)
        self._seen += len(scene.stamps)
        try:
            self._add(replace(scene, stamps=scene.stamps[rows], wrenches=scene.wrenches[rows]))
        except UnknownFrame as error:
            flag = "--base" if error.frame == self.base else "--frame"
            self.problem = SampleError(error.cause, f"{error} Name the right one with {flag}")
        except SampleError as error:
            self.problem = error

    def readings(self) -> Readings:
        if self._shape is None:
            raise WrenchToolsError(str(self.problem or "there are no wrenches"))
        self._rows = [rows := np.concatenate(self._rows)]
        if self._shape.times is None:
            return replace(self._shape, wrenches=rows[:, 1:7], poses=rows[:, 7:])
        rows = rows[np.unique(rows[:, 0], return_index=True)[1]]
        return replace(self._shape, times=rows[:, 0], wrenches=rows[:, 1:7], poses=rows[:, 7:])

    def _add(self, scene: Scene) -> None:
        if not len(scene.stamps):
            return
        if not (scene.edges or (scene.joints and scene.description)):
            raise SampleError(
                "no pose",
                "there are no poses. They can be /tf, joint positions with a robot_description or "
                "--urdf, or columns: qx qy qz qw, r11…r33 or gx gy gz",
            )
        poses, intake = (
            scene.poses(Timing(), "tf2"),
            intake_of(scene, Input(self.facts or {}, delay=self.delay)),
        )
        times = scene.stamps - (0 if self.facts is None else intake.delay)
        frame, wrenches = self._at_the_sensor(scene, poses, intake)
        base = LEVEL if scene.base == LEVEL else self.base or poses.top(frame)
        chain = poses.chain(base, frame)
        if chain.fixed:
            raise SampleError(
                "no pose",
                f"{frame!r} never moves against {base!r}. Name the sensor's frame with --frame, "
                f"as one of {listed(sorted(poses.frames()))}",
            )
        if self._shape and (frame, scene.timed) != (
            self._shape.frame,
            self._shape.times is not None,
        ):
            raise WrenchToolsError(
                "the recordings differ in their sensor's frame, or in having times. Give --frame, "
                "or take one at a time"
            )
        rows = np.column_stack([self._seconds(scene), wrenches, *chain.at(times)])
        rows = rows[(abs(rows[:, :16]) < flat.LARGEST).all(axis=1)]
        if not len(rows):
            raise SampleError(
                "no pose",
                "no wrench has a pose within 0.25 s before and after it. Do the two share a clock, "
                "and is --time-unit right?",
            )
        self._rows.append(rows)
        gravity = scene.gravity if base == LEVEL else self.gravity or scene.gravity
        self._shape = Readings(
            rows[:, 0] if scene.timed else None, wrenches, rows[:, 7:],
            np.array(gravity or (0, 0, -9.81)), frame, base, scene.pose_period,
        )  # fmt: skip

    def _at_the_sensor(self, scene: Scene, poses: PoseSource, intake: Intake) -> tuple[str, Array]:
        header = self.frame or scene.frame.lstrip("/")
        if not header and not scene.sibling:
            raise UnknownFrame("", "the recording: the wrench's frame_id is empty", poses.frames)
        given = convention_of(replace(scene, frame=header), intake)
        frame = self.frame or given.acts_on or given.about
        if self.facts is None:
            return frame, scene.wrenches
        if given.weight == "removed":
            raise SampleError(
                "bad convention", "the recorded convention says the weight is removed"
            )
        in_si = flat.scale(scene.wrenches.T, *given.scales)
        return frame, np.stack(
            route(poses, given, frame, frame)(scene.stamps - intake.delay, in_si), 1
        )

    def _seconds(self, scene: Scene) -> Array:
        """Count from the first sample, and go on counting where the stamps start again."""
        first = int(scene.stamps[0])
        if self._last is None:
            self._origin = first
        elif first < self._last - 500_000_000:
            self._origin += first - self._last - _BETWEEN_RUNS
        self._last = int(scene.stamps.max())
        return (scene.stamps - self._origin) / 1e9
