"""A recording's values in SI units: a stated unit is obeyed, and what cannot be SI is refused."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from math import hypot, inf

import numpy as np

from wrench_tools.errors import SampleError, WrenchToolsError
from wrench_tools.frames.lineage import branches, lineage
from wrench_tools.messages import JointState, Reading, Transforms
from wrench_tools.recordings.source import Logged, Message, Source, add_notes
from wrench_tools.robot.urdf import Description, Joint
from wrench_tools.spatial import si
from wrench_tools.spatial.arrays import Array
from wrench_tools.spatial.flat import LARGEST
from wrench_tools.stages.base.cell import Cell
from wrench_tools.stages.base.poses import Poses

_MOST_NAMES = 4096
_RARE = 0.01  # of a joint's or a frame's messages: so few are bad samples, and not a unit


def in_si(source: Source) -> Iterator[Logged]:
    """Return the source's messages. A table has applied --units already, but a bag has not."""
    units = source.stated_units
    if not (source.is_bag and units):
        return source.messages()
    kinds = {joint.name: _quantity(joint) for joint in _joints(source.description)}
    return ((logged, _converted(message, units, kinds)) for logged, message in source.messages())


def checked_joints(source: Source) -> Iterator[Logged]:
    """Yield the messages for a job that uses all joints, and no frames or wrenches."""
    magnitudes = Magnitudes(source)
    for logged, message in in_si(source):
        magnitudes.add(message)
        yield logged, message
    magnitudes.check_joints(source.description.links if source.description else ())


class Magnitudes:
    """Keeps what is too large in a recording, and judges only what a result depends on.

    The doctor finds the units of wrenches and of joints by itself. So `for_doctor` lets them pass.
    """

    def __init__(self, source: Source, *, for_doctor: bool = False) -> None:
        self._source, self._for_doctor = source, for_doctor
        stated = source.stated_units
        joints = [joint for joint in _joints(source.description) if _quantity(joint) not in stated]
        self._ranges = {joint.name: si.joint_range(joint.kind, joint.limits) for joint in joints}
        self._joints, self._frames, self._frames_in_use = _Excess(), _Excess(), dict[str, str]()
        self._sensor = ""

    def add(self, message: object) -> None:
        if isinstance(message, Transforms) and "length" not in self._source.stated_units:
            for _, parent, child, pose in message.transforms:
                distance = hypot(pose[0], pose[1], pose[2])
                is_far = distance > si.LONGEST_REACH and distance > si.reach_from(parent)
                self._frames.add(child.lstrip("/"), distance, is_far)
        elif isinstance(message, JointState):
            for name, position in zip(message.names, message.position, strict=False):
                if limits := self._ranges.get(name):
                    self._joints.add(name, position, not limits[0] <= position <= limits[1])

    def add_wrenches(self, frame: str, wrenches: Array, cell: Cell) -> None:
        """Take a batch as it was recorded, after the pipeline has seen it."""
        given = cell.input.convention
        self._sensor = given.acts_on or frame.lstrip("/")
        sizes = abs(wrenches * cell.settings.input.scale)
        if self._for_doctor or not len(sizes := sizes[sizes.max(axis=1) < LARGEST]):
            return
        facts, scale = cell.settings.input.facts, cell.settings.input.scale
        force = float(np.median(sizes[:, :3].max(axis=1)))  # one spike is not a unit
        is_stated = "force" in self._source.stated_units or "force_unit" in facts
        if force > si.LARGEST_FORCE and given.force_unit == "N" and not is_stated:
            raise si.NotSI(
                f"the force is about {force:,.0f} N, which is too much for a wrist sensor. The "
                "numbers are probably counts, or mN: give --units mN, or their factors in "
                "input.scale (--scale for calibrate). If they are newtons, give --units N"
            )
        for k, (quantity, unit) in enumerate([("force", "N"), ("torque", "N*m")]):
            own, other = self._source.unit_factors[k], self._source.unit_factors[1 - k]
            if own not in (None, 1) and getattr(given, f"{quantity}_unit") != unit:
                raise WrenchToolsError(
                    "the recorded convention names its units, so give no --units"
                )
            is_open = own is None and f"{quantity}_unit" not in facts and abs(scale[3 * k]) == 1
            if is_open and other not in (None, 1) and sizes[:, 3 * k : 3 * k + 3].any():
                self._doubt_unit(quantity, unit)

    def note_frames_in_use(self, poses: Poses) -> None:
        if not (self._frames.largest and (tf := poses.tf)):
            return
        for target, source in tf.chains:
            with suppress(SampleError):
                up, down = branches(tf.parents, target, source)
                for child in self._frames.largest.keys() & {*up, *down}:
                    self._frames_in_use[child] = tf.parents[child]

    def check(self, cells: Sequence[Cell]) -> None:
        """Call this after the last message."""
        for cell in cells:
            if cell.parts.not_si:
                raise si.NotSI(f"in a recorded held_part, {cell.parts.not_si}")
        for child, parent in self._frames_in_use.items():
            if distance := self._frames.lasting(child):
                raise si.NotSI(
                    f"{_too_far(f'{child!r} is', distance, parent)} The positions are probably in "
                    "mm. Give their unit: --units mm, or --units m if they are right"
                )
        for cell in cells if self._source.description else ():
            if cell.poses.settings.needs_model:
                self.check_joints(cell.poses.description.links if cell.poses.description else ())
            elif cell.poses.use_model:
                frames = [f for each in cell.settings.outputs for f in (each.axes, each.about)]
                self.check_joints([self._sensor, *frames])

    def check_joints(self, links: Collection[str]) -> None:
        """Judge the joints that move these links."""
        above = self._source.description.joint_above if self._source.description else {}
        parents = {link: joint.parent for link, joint in above.items()}
        used = {each for link in links for each in lineage(parents, link)}
        joints = [joint for link, joint in above.items() if link in used]
        # A wheel or a spindle turns without end. If a joint has limits, only that can show degrees.
        # Otherwise, degrees show in half of the joints or more.
        turning = [joint for joint in joints if _quantity(joint) == "angle"]
        are_few = 2 * sum(bool(self._joints.lasting(each.name)) for each in turning) < len(turning)
        may_spin = are_few or any(joint.limits[1] < inf for joint in turning)
        is_in_metres = self._source.stated_units.get("length") == 1
        for joint in joints:
            length = hypot(*joint.xyz)
            if length > si.reach_from(joint.parent) and not is_in_metres:
                raise si.NotSI(
                    f"{_too_far(f'the URDF puts {joint.name!r}', length, joint.parent)} Its "
                    "lengths are probably in mm. Write them in m, or give --units m if they are"
                )
            is_endless = _quantity(joint) == "angle" and joint.limits[1] == inf
            position = self._joints.lasting(joint.name)
            if not position or joint.leader or (is_endless and (may_spin or abs(position) > 720)):
                continue
            if not (self._for_doctor and _quantity(joint) == "angle"):
                raise si.NotSI(_too_large(joint, position))
            add_notes(self._source.notes, _too_large(joint, position))
            return

    def _doubt_unit(self, quantity: str, unit: str) -> None:
        """The user may state one unit alone. A file that does so has left out the other one."""
        words = f"the {quantity} has no unit, and the rest of the wrench is not in SI units"
        if not self._source.stated_units.keys() & {"force", "torque"}:
            raise WrenchToolsError(f"{words}. Give the {quantity}'s unit, as in --units '{unit}'")
        add_notes(self._source.notes, f"{words}. It is read in {unit}; --units can give another")


class _Excess:
    """For each name, the largest value beyond its limit, and how often there was one."""

    def __init__(self) -> None:
        self.largest: dict[str, float] = {}
        self._all, self._beyond = Counter[str](), Counter[str]()

    def add(self, name: str, value: float, is_beyond: bool) -> None:
        if len(self._all) >= _MOST_NAMES and name not in self._all:
            return
        self._all[name] += 1
        if is_beyond and abs(value) < LARGEST:
            self._beyond[name] += 1
            self.largest[name] = max(value, self.largest.get(name, 0), key=abs)

    def lasting(self, name: str) -> float:
        return self.largest[name] if self._beyond[name] > _RARE * self._all[name] else 0.0


def _joints(description: Description | None) -> list[Joint]:
    return description.moving if description else []


def _quantity(joint: Joint) -> str:
    return {"fixed": "", "prismatic": "length"}.get(joint.kind, "angle")


def _converted(message: Message, units: dict[str, float], kinds: dict[str, str]) -> Message:
    if isinstance(message, Reading) and message.values:
        factors = [units.get("force", 1.0)] * 3 + [units.get("torque", 1.0)] * 3
        return message._replace(values=_times(message.values, factors))
    if isinstance(message, Transforms):
        factors = [units.get("length", 1.0)] * 3 + [1.0] * 4
        moved = [(*each[:3], _times(each[3], factors)) for each in message.transforms]
        return message._replace(transforms=moved)
    if isinstance(message, JointState):
        factors = [units.get(kinds.get(name, ""), 1.0) for name in message.names]
        position, velocity = _times(message.position, factors), _times(message.velocity, factors)
        loads = ["force" if kinds.get(name) == "length" else "torque" for name in message.names]
        effort = _times(message.effort, [units.get(load, 1.0) for load in loads])
        return message._replace(position=position, velocity=velocity, effort=effort)
    return message


def _times(values: Sequence[float], factors: Sequence[float]) -> Sequence[float]:
    """Values of the wrong number stay as they are, for the pipeline to report."""
    return np.multiply(values, factors).tolist() if len(values) == len(factors) else values


def _too_far(subject: str, distance: float, parent: str) -> str:
    return f"{subject} {distance:,.0f} m from {parent!r}, which is beyond an arm's reach."


def _too_large(joint: Joint, position: float) -> str:
    lower, upper = joint.limits
    limits = f", far past its limits of {lower:.3g} to {upper:.3g}" if upper < inf else ""
    read, likely, flag = (
        ("m", "mm", "mm") if joint.kind == "prismatic" else ("rad", "degrees", "deg")
    )
    fix = f"Give their unit: --units {flag}"
    largest = max(map(abs, si.joint_range(joint.kind, joint.limits)))
    if read == "rad" and np.radians(abs(position)) > largest:
        likely, fix = "encoder counts", "Convert them to radians"
    return (
        f"joint {joint.name!r} reaches {position:.6g} {read}{limits}. The joint positions are "
        f"probably in {likely}. {fix}, or give --units {read} if they are right"
    )
