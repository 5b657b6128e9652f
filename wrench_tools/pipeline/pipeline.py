"""`Pipeline`: the work of one node, in a user's own loop. docs/python.md describes its members."""

import json
from collections import Counter
from collections.abc import Iterable, Mapping
from os import PathLike
from time import monotonic_ns, time_ns

from wrench_tools.config.parameter_file import Config, read_nodes
from wrench_tools.config.parameters import STATICS, TRANSFORMER
from wrench_tools.config.settings import PoseSettings
from wrench_tools.errors import Cause, WrenchToolsError, check_choice
from wrench_tools.frames.clock import Clock
from wrench_tools.frames.tree import FrameTree
from wrench_tools.messages import JointState, Reading, Transforms
from wrench_tools.pipeline import arguments, lists
from wrench_tools.pipeline.changes import checked_change
from wrench_tools.pipeline.core import Core
from wrench_tools.pipeline.state_file import StateFile
from wrench_tools.problems import Notices, Tally
from wrench_tools.robot.urdf import parse, read_file
from wrench_tools.spatial.payload import Payload
from wrench_tools.spatial.pose import Pose
from wrench_tools.spatial.vectors import Wrench
from wrench_tools.stages.base.answer import Answer
from wrench_tools.stages.base.cell import Cell
from wrench_tools.stages.base.events import ClearTare, Release, Tare, Weigh
from wrench_tools.stages.base.filter import Filter
from wrench_tools.stages.base.poses import Poses
from wrench_tools.stages.base.results import Result, TouchResult
from wrench_tools.stages.base.stage import Stage
from wrench_tools.stages.touch import Touch

_LISTS = {TRANSFORMER: lists.transformer, STATICS: lists.statics}
_LONGEST_SAVE = 0.1  # seconds that a call which changes the tool state waits for the disk


class Pipeline:
    """`config` is the node's parameter file, or a dict of its parameters. Stamps are in ns."""

    def __init__(
        self,
        config: Config,
        *,
        node: str = TRANSFORMER,
        namespace: str | None = None,
        urdf: str | PathLike[str] | None = None,
        filters: Iterable[Filter] = (),
    ) -> None:
        check_choice("node", node, _LISTS)
        settings = read_nodes(config, [node], namespace=namespace).first
        self._cell = Cell(settings, _poses(settings.poses, urdf), arguments.filters(filters))
        path = settings.values["state_file"]
        self._state_file = StateFile(path, self._cell) if path not in ("", "auto") else None
        if self._state_file:
            self._cell.poses.notices[Cause.SAVED_STATE] = self._state_file.restore()
        self._core = Core(self._cell, _LISTS[node])
        self._answers: list[Answer] = []
        self._unreturned: list[Result] = []
        self._was_touching = False

    def add_wrench(self, stamp_ns: int, frame: str, wrench: Wrench) -> list[Result]:
        return self._add(arguments.reading(stamp_ns, frame, wrench))

    def add_joint_state(
        self,
        stamp_ns: int,
        positions: Mapping[str, float],
        velocities: Mapping[str, float] | None = None,
        efforts: Mapping[str, float] | None = None,
    ) -> list[Result]:
        return self._add(arguments.joint_state(stamp_ns, positions, velocities, efforts))

    def add_transform(
        self, stamp_ns: int, parent: str, child: str, parent_T_child: Pose, *, static: bool = False
    ) -> list[Result]:
        return self._add(arguments.transform(stamp_ns, parent, child, parent_T_child, static))

    def add_message(self, message: object, *, static: bool = False) -> list[Result]:
        """Take a `WrenchStamped`, `JointState`, `TFMessage`, `InertiaStamped` or `String`."""
        return self._add(arguments.from_ros(message, static))

    def hold(self, part: Payload, stamp_ns: int = 0) -> None:
        """Add a part to the tool, from a stamp on or from now."""
        self._cell.parts.add_now(arguments.held_part(stamp_ns, part))
        self._save()

    def release(self) -> None:
        self._ask(Release())

    def tare(self) -> Answer:
        return self._measure(Tare(Answer(self._cell.settings.tare_window, "not tared")))

    def weigh(self) -> Answer:
        return self._measure(Weigh(Answer(self._cell.settings.tare_window, "not weighed")))

    def clear_tare(self) -> None:
        self._ask(ClearTare())

    def set_parameters(self, changes: Mapping[str, object]) -> None:
        """Change all of these parameters, or raise and change none."""
        self._ask(checked_change(self._cell, arguments.changes(changes)))

    @property
    def tool(self) -> dict[str, object]:
        """The tool state, with the keys of `~/tool`."""
        return dict(json.loads(self._cell.tool.message(self._cell.settings, "").to_json()))

    @property
    def touch(self) -> bool:
        stage = self._core.find(Touch)
        return bool(stage and stage.is_on)

    @property
    def ready(self) -> bool:
        stage = self._core.find(Touch)
        return bool(stage and stage.seconds_ready() > 0)

    @property
    def stages(self) -> list[Stage]:
        return [stage for stage in self._core.stages if not stage.is_idle]

    @property
    def dropped(self) -> dict[str, int]:
        """How many samples and pose messages were dropped so far, by cause."""
        counts = sum((tally.dropped for tally in self._tallies()), Counter[Cause]())
        return {str(cause): count for cause, count in counts.items()}

    def take_problems(self) -> list[str]:
        """Return the present warnings, and each kind of drop since the last call."""
        problems: dict[Cause, object] = {}
        for tally in self._tallies():
            problems.update(tally.errors)
            tally.errors.clear()
        problems.update(self._cell.poses.notices | self._core.warnings())
        problems.pop(Cause.CHOSEN_ZERO, None)  # the caller has asked for that change
        self._cell.poses.notices.clear()
        return [f"{cause}: {words}" for cause, words in problems.items()]

    def _tallies(self) -> list[Tally]:
        return [*self._core.tallies(), *self._cell.poses.tallies.values()]

    def _ask(self, event: object) -> None:
        self._unreturned += self._core.add(event)
        self._save()

    def _save(self) -> None:
        if self._state_file and self._state_file.save():
            self._state_file.wait(_LONGEST_SAVE)

    def _measure(self, request: Tare | Weigh) -> Answer:
        self._answers = [*(each for each in self._answers if not each.done), request.answer]
        self._ask(request)
        return request.answer

    def _add(self, message: arguments.Message) -> list[Result]:
        poses, core = self._cell.poses, self._core
        poses.clock.now = monotonic_ns()
        if isinstance(message, Reading) and self._cell.settings.input.stamps_on_arrival:
            message = message._replace(stamp=poses.clock.stamp_now())
        is_first = not poses.tallies["joint_states"].received  # then time may just start at 0
        if isinstance(message, JointState) and not (message.stamp or is_first):
            message = message._replace(stamp=poses.clock.stamp_now())
        results = self._unreturned + core.add(message) + core.flush(poses.overdue())
        self._unreturned = []
        if self._state_file:
            self._save()
        if self._answers:
            self._time_out_answers(message)
        return [each for each in results if self._should_return(each)]

    def _time_out_answers(self, message: arguments.Message) -> None:
        """Refuse a tare or a weighing that has waited too long, by this message's stamp."""
        self._answers = [each for each in self._answers if not each.is_given]
        stamps = [message.stamp] if isinstance(message, Reading | JointState) else []
        if isinstance(message, Transforms) and not message.static:
            stamps = [each[0] for each in message.transforms[:1]]
        for answer in self._answers:
            for stamp in stamps:
                answer.see_stamp(type(message), stamp)

    def _should_return(self, result: Result) -> bool:
        """A touch is returned only when it changes."""
        if not isinstance(result, TouchResult):
            return True
        before, result.touch = self._was_touching, result.is_on
        self._was_touching = result.is_on
        return result.is_on != before


class _WallClock(Clock):
    is_live = True

    def stamp_now(self) -> int:
        return time_ns()


def _poses(settings: PoseSettings, urdf_file: str | PathLike[str] | None) -> Poses:
    """With a URDF the poses come from joint states, and transforms can add frames to it."""
    text, clock, notices = settings.robot_description, _WallClock(), Notices()
    description = read_file(str(urdf_file)) if urdf_file else text and parse(text)
    tf = FrameTree(settings.rules, clock, notices)
    poses = Poses(
        settings, clock, notices, tf, use_model=bool(urdf_file) or settings.source == "model"
    )
    if description:
        poses.describe(description)
    elif poses.use_model:
        raise WrenchToolsError("this pipeline needs the robot's model: give urdf=FILE")
    return poses
