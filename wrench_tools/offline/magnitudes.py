"""Noticing recorded values that cannot be in SI units. They still pass, with a warning."""

from collections.abc import Iterator
from contextlib import suppress
from math import hypot, inf, pi, radians, tau

import numpy as np

from wrench_tools.errors import SampleError
from wrench_tools.frames.lineage import branches, lineage
from wrench_tools.messages import JointState, Transforms
from wrench_tools.robot.urdf import Description, Joint
from wrench_tools.spatial.arrays import Array
from wrench_tools.spatial.flat import LARGEST
from wrench_tools.stages.base.cell import Cell
from wrench_tools.stages.base.poses import Poses

_LONGEST_REACH, _LARGEST_FORCE = 10.0, 1e5  # m and N
_FAR_FRAMES = ("map", "odom", "earth", "utm")  # a mobile robot can be far from these
_MOST_NAMES = 4096


class Magnitudes:
    """Keeps the extremes of a recording, and judges only those that a result depends on."""

    def __init__(self) -> None:
        self._far: dict[str, float] = {}  # each frame that is too far from its parent, and how far
        self._far_in_use: dict[str, tuple[str, float]] = {}
        self._lowest: dict[str, float] = {}
        self._highest: dict[str, float] = {}
        self._force, self._sensor = 0.0, ""

    def add(self, message: object) -> None:
        if isinstance(message, Transforms):
            for _, _, child, pose in message.transforms:
                if _LONGEST_REACH < (distance := hypot(pose[0], pose[1], pose[2])) < LARGEST:
                    self._add_far(child.lstrip("/"), distance)
        elif isinstance(message, JointState) and len(self._lowest) < _MOST_NAMES:
            lowest, highest = self._lowest, self._highest
            for name, position in zip(message.names, message.position, strict=False):
                if -LARGEST < position < lowest.get(name, LARGEST):
                    lowest[name] = position
                if LARGEST > position > highest.get(name, -LARGEST):
                    highest[name] = position

    def add_wrenches(self, frame: str, wrenches: Array, cell: Cell) -> None:
        """Take a batch as it was recorded, after the pipeline has seen it."""
        self._sensor = frame.lstrip("/")
        if cell.input.convention.force_unit == "N":
            forces = abs(wrenches[:, :3] * cell.settings.input.scale[:3]).max(axis=1)
            if len(forces := forces[forces < LARGEST]):  # the median: one spike is not a unit
                self._force = max(self._force, float(np.median(forces)))

    def note_frames_in_use(self, poses: Poses) -> None:
        if not (self._far and (tf := poses.tf)):
            return
        for target, source in tf.chains:
            with suppress(SampleError):
                up, down = branches(tf.parents, target, source)
                for child in self._far.keys() & {*up, *down}:
                    if tf.parents[child].rpartition("/")[2] not in _FAR_FRAMES:
                        self._far_in_use[child] = tf.parents[child], self._far[child]

    def warnings(self, model: Description | None) -> Iterator[str]:
        """`model` is the URDF, if the joints' positions were used."""
        if self._far_in_use:
            child, (parent, distance) = max(self._far_in_use.items(), key=lambda each: each[1][1])
            yield _too_far(f"{child!r} is", distance, parent, "positions")
        if self._force > _LARGEST_FORCE:
            yield (
                f"the force is about {self._force:,.0f} N, which is too much for a wrist sensor. "
                "The numbers are probably counts, or mN: give their factors in input.scale"
            )
        if not (model and model.joint_above):
            return
        link, joint = max(model.joint_above.items(), key=lambda each: hypot(*each[1].xyz))
        if hypot(*joint.xyz) > _LONGEST_REACH:
            yield _too_far(f"the URDF puts {link!r}", hypot(*joint.xyz), joint.parent, "lengths")
        parents = {link: joint.parent for link, joint in model.joint_above.items()}
        arm = lineage(parents, self._sensor) if self._sensor in model.links else parents
        by_unit: dict[str, str] = {}
        for link, joint in model.joint_above.items():
            if joint.name in self._lowest and joint.kind != "fixed" and not joint.leader:
                extremes = self._lowest[joint.name], self._highest[joint.name]
                if unit := _likely_unit(joint, *extremes, moves_sensor=link in arm):
                    by_unit.setdefault(unit, _too_large(joint, *extremes, unit))
        yield from by_unit.values()

    def _add_far(self, child: str, distance: float) -> None:
        if len(self._far) >= _MOST_NAMES:
            self._far.clear()
        self._far[child] = max(distance, self._far.get(child, 0))


def _too_far(subject: str, distance: float, parent: str, what: str) -> str:
    unit = "mm" if distance > 150 else "mm, cm or inches"
    return (
        f"{subject} {distance:,.0f} m from {parent!r}, which is beyond an arm's reach. "
        f"The {what} are probably in {unit}, but they are read as m"
    )


def _likely_unit(joint: Joint, lowest: float, highest: float, *, moves_sensor: bool) -> str:
    """Return "" if the positions can be radians or metres."""
    (lower, upper), largest = joint.limits, max(-lowest, highest)
    beyond = max(lower - lowest, highest - upper)
    if joint.kind == "prismatic":
        is_far = beyond > max(upper - lower, 0.2) if upper < inf else largest > _LONGEST_REACH
        return "mm" if is_far else ""
    if upper == inf:  # a wheel turns without end, but an arm's joint seldom turns twice
        return "degrees" if moves_sensor and 2 * tau < largest <= 720 else ""
    if beyond < pi / 2 or largest <= tau:  # a driver may count from 0 to 2π
        return ""
    return "degrees" if radians(largest) < max(-lower, upper, tau) + 1 else "encoder counts"


def _too_large(joint: Joint, lowest: float, highest: float, unit: str) -> str:
    (lower, upper), si = joint.limits, "m" if joint.kind == "prismatic" else "rad"
    limits = f", far past its limits of {lower:.3g} to {upper:.3g}" if upper < inf else ""
    return (
        f"joint {joint.name!r} reaches {max(lowest, highest, key=abs):.6g} {si}{limits}. "
        f"The joint positions are probably in {unit}, but they are read as {si}"
    )
