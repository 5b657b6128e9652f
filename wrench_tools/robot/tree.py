"""Pinocchio's model of a URDF, on plain arrays. Nothing here checks its numbers: `Robot` does.

Joint vectors follow `Tree.joints`, which leaves out mimic followers. Six numbers are force first.
"""

import os
import re
import tempfile
from collections.abc import Collection, Iterable, Mapping
from copy import copy
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from wrench_tools.errors import WrenchToolsError, import_optional, listed, suggestion
from wrench_tools.files import naming
from wrench_tools.frames.lineage import branches, lineage
from wrench_tools.robot.arm import EXACT_URDF, Arm
from wrench_tools.robot.urdf import Description, Inertial
from wrench_tools.spatial.arrays import Array, checked
from wrench_tools.spatial.flat import FlatPose

pin: Any = import_optional("pinocchio", "pip install pin, or rosdep install")

GRAVITY = (0.0, 0.0, -9.81)
_PLACEHOLDER = 0.001  # kg: some URDFs give each link such a mass, only so that a simulator starts


class Tree:
    def __init__(self, description: Description, gravity: ArrayLike = GRAVITY) -> None:
        self.description = description
        self.model = _build(description.xml)
        self.parents = {link: joint.parent for link, joint in description.joint_above.items()}
        self.root = description.root
        # By type too: a joint may have the name of a link.
        self._frames = {
            frame.name: index
            for index, frame in enumerate(self.model.frames)
            if frame.type == pin.BODY
        }
        if loose := [link for link in description.links if link not in self._frames]:
            raise WrenchToolsError(
                f"link {loose[0]!r} is part of a loop, but a URDF must be a tree"
            )
        self.inertials = description.links
        self.arm: Arm | None = None
        self._corrections: dict[int, Array] = {}  # of Pinocchio's joints' ten inertial parameters
        self.data = pin.Data(self.model)  # createData() makes a copy, and so needs twice the memory
        self.set_gravity(gravity)

        by_name = {joint.name: joint for joint in description.moving}
        self.moving = {name: by_name[name] for name in list(self.model.names)[1:]}
        self.joints = tuple(name for name, joint in self.moving.items() if joint.leader is None)
        self.effort_limits = np.array([self.moving[name].effort for name in self.joints])
        self.is_prismatic = [self.moving[name].kind == "prismatic" for name in self.joints]
        self._couple()

    def _couple(self) -> None:
        """Find G and q₀ such that all of Pinocchio's joints are G q + q₀."""
        self.coupled = len(self.joints) < len(self.moving)
        self.coupling = np.zeros((len(self.moving), len(self.joints)))
        self._offsets = np.zeros(len(self.moving))
        self.driver: dict[str, int] = {}
        for row, (name, joint) in enumerate(self.moving.items()):
            factor = 1.0
            while joint.leader is not None:
                self._offsets[row] += factor * joint.offset
                factor *= joint.multiplier
                joint = self.moving[joint.leader]
            self.driver[name] = self.joints.index(joint.name)
            self.coupling[row, self.driver[name]] = factor

    def all_positions(self, q: Array) -> Array:
        return self.coupling @ q + self._offsets if self.coupled else q

    def all_rates(self, v: Array) -> Array:
        return self.coupling @ v if self.coupled else v

    def on_leaders(self, per_joint: Array) -> Array:
        """Move the followers' share, along the last axis, to their leaders. Always a new array."""
        return per_joint @ self.coupling if self.coupled else per_joint.copy()

    def set_gravity(self, gravity_in_root: ArrayLike) -> None:
        self.model.gravity = pin.Motion(np.asarray(gravity_in_root, dtype=float), np.zeros(3))

    def frame(self, link: str) -> int:
        """Return Pinocchio's index for a link."""
        if link not in self._frames:
            raise WrenchToolsError(
                f"no frame {link!r} in the robot {self.description.name!r}. "
                + suggestion(str(link), self._frames)
            )
        return self._frames[link]

    def joints_between(self, target: str, source: str) -> list[int]:
        """Return the indices of the joints that move one link against the other."""
        up, down = branches(self.parents, target, source)
        names = (self.description.joint_above[link].name for link in up + down)
        return sorted({self.driver[name] for name in names if name in self.driver})

    def links_from(self, link: str) -> list[str]:
        """Return the link and all that hang from it."""
        return [each for each in self._frames if link in lineage(self.parents, each)]

    def link_of(self, joint: str) -> str:
        return next(
            link for link, each in self.description.joint_above.items() if each.name == joint
        )

    def rigid_with(self, link: str) -> list[str]:
        return [each for each in self.links_from(link) if not self.joints_between(link, each)]

    def placement(self, q: Array, target: int, source: int) -> Any:
        """Return `target_T_source` as Pinocchio's SE3."""
        model, data = self.model, self.data
        pin.forwardKinematics(model, data, self.all_positions(q))
        root_T_target = pin.updateFramePlacement(model, data, target)
        return root_T_target.actInv(pin.updateFramePlacement(model, data, source))

    def flat_pose(self, q: Array, target: int, source: int) -> FlatPose:
        matrix = self.placement(q, target, source).homogeneous.tolist()
        (a, b, c, x), (d, e, f, y), (g, h, i, z), _ = matrix
        return a, b, c, d, e, f, g, h, i, x, y, z

    def rates(self, q: Array, v: Array, a: Array, frame: int) -> tuple[list[float], ...]:
        """Return a link's v, ω, a and α in its own axes. v and a are those of its origin."""
        model, data = self.model, self.data
        pin.forwardKinematics(model, data, self.all_positions(q), *map(self.all_rates, (v, a)))
        first = pin.getFrameVelocity(model, data, frame).vector.tolist()
        second = pin.getFrameClassicalAcceleration(model, data, frame).vector.tolist()
        return first[:3], first[3:], second[:3], second[3:]

    def jacobian(self, q: Array, frame: int) -> Array:
        """Return the link's Jacobian in its own axes, about its own origin, linear rows first."""
        full = pin.computeFrameJacobian(self.model, self.data, self.all_positions(q), frame)
        full = full.reshape(6, -1)  # Pinocchio hands a single column over as a vector
        return full @ self.coupling if self.coupled else full

    def gravity_torques(self, q: Array) -> Array:
        torques = pin.computeGeneralizedGravity(self.model, self.data, self.all_positions(q))
        return self.on_leaders(torques)

    def missing_masses(self, *, is_exact: bool = False) -> str:
        """Say why the arm's weight is unknown, if most of its length has no mass.

        A massless finger, or a massless link between two joints in one place, is usual.
        """
        model = self.model
        is_empty = np.array([body.mass <= _PLACEHOLDER for body in model.inertias])[1:]
        lengths = np.zeros(model.njoints)
        for parent, placement in zip(model.parents, model.jointPlacements, strict=True):
            lengths[parent] = max(lengths[parent], np.linalg.norm(placement.translation))
        is_mostly_empty = lengths[1:] @ is_empty > lengths[1:].sum() / 2 and not is_exact
        if not (self.moving and (is_empty.all() or is_mostly_empty)):
            return ""
        links = listed((self.link_of(name) for name in compress(self.moving, is_empty)), 6)
        exact = "" if is_empty.all() else f". If the URDF is exact, the arm file is '{EXACT_URDF}'"
        return (
            f"the URDF gives no mass to {links}, so the gravity and holding torques are unknown. "
            f"Add each link's <inertial>, or give the arm file that `identify` writes{exact}"
        )

    def near_effort_limits(self, peaks: Iterable[float], share: float) -> str:
        """Name the joints whose torques pass this share of their limits."""
        return ", ".join(
            f"{name!r} needs {peak:.1f} of its {limit:g} ({peak / limit:.0%})"
            for name, peak, limit in zip(self.joints, peaks, self.effort_limits, strict=True)
            if peak / limit > share
        )

    def bias_torques(self, q: Array, v: Array) -> Array:
        """Return C(q, v) v + g(q)."""
        both = pin.nonLinearEffects(self.model, self.data, self.all_positions(q), self.all_rates(v))
        return self.on_leaders(both)

    def coriolis_torques(self, q: Array, v: Array) -> Array:
        return self.bias_torques(q, v) - self.gravity_torques(q)

    def bodies(self, links: Iterable[str]) -> list[tuple[int, Any]]:
        """Return these links' inertias, summed over each of Pinocchio's joints, in its frame."""
        by_joint: dict[int, Any] = {}
        for link in links:
            frame = self.model.frames[self.frame(link)]
            inertia = frame.placement.act(spatial_inertia(self.inertials[link]))
            by_joint[frame.parentJoint] = inertia + by_joint.get(frame.parentJoint, _NOTHING)
        return list(by_joint.items())

    def with_inertials(self, changes: Mapping[str, Inertial]) -> "Tree":
        """Return a copy in which some links have other masses. Its gravity is its own too."""
        tree = copy(self)
        tree.model, tree.inertials = self.model.copy(), self.inertials | dict(changes)
        if changes:
            for joint, inertia in tree.bodies(tree.inertials):
                tree.model.inertias[joint] = inertia
            tree._add_corrections()
        return tree

    def with_arm(self, arm: Arm) -> "Tree":
        """Return a copy of the URDF's model with an identified arm's masses and rotors.

        Only the difference from the URDF is kept, so that a payload can still replace some links.
        """
        arm.check_joints(self.moving)
        tree = self.with_inertials({})
        tree.arm, tree._corrections = arm, {}
        for index, name in enumerate(self.moving, 1):
            if joint := arm.joints.get(name):
                xx, xy, xz, yy, yz, zz = joint.inertia
                body = Inertial(joint.mass, joint.com, xx_xy_yy_xz_yz_zz=(xx, xy, yy, xz, yz, zz))
                in_urdf = self.model.inertias[index].toDynamicParameters()
                tree._corrections[index] = spatial_inertia(body).toDynamicParameters() - in_urdf
        tree.model.armature = arm.column("rotor", list(self.moving))
        tree._add_corrections()
        return tree

    def _add_corrections(self) -> None:
        for index, correction in self._corrections.items():
            parameters = self.model.inertias[index].toDynamicParameters() + correction
            parameters[0] = parameters[0] or 1e-12  # Pinocchio divides by the mass
            self.model.inertias[index] = pin.Inertia.FromDynamicParameters(parameters)

    def add_load(self, link: str, inertial: Inertial) -> None:
        """Hang a body on a link of a copy. It counts in the torques, but not among `inertials`."""
        frame = self.model.frames[self.frame(link)]
        self.model.inertias[frame.parentJoint] += frame.placement.act(spatial_inertia(inertial))

    def with_only(self, links: Collection[str]) -> "Tree":
        """Return a copy in which all other links have no mass."""
        bare = copy(self)
        bare._corrections = {}
        return bare.with_inertials(
            {link: Inertial() for link in self.inertials if link not in links}
        )


_NOTHING = pin.Inertia.Zero()


def tree_of(
    description: Description, gravity: ArrayLike | None, arm_file: str | Path | None
) -> Tree:
    """Without a stated gravity, that of the arm file holds."""
    vector = checked("gravity", GRAVITY if gravity is None else gravity, 3)
    if vector.ndim > 1:
        raise WrenchToolsError("gravity must be three numbers, not a batch")
    tree = Tree(description, vector)
    if not arm_file or arm_file == EXACT_URDF:
        return tree
    arm = Arm.from_file(arm_file)
    with naming(arm_file):
        if gravity is None:
            tree.set_gravity(arm.gravity or GRAVITY)
        else:
            arm.check_gravity(vector.tolist())
        return tree.with_arm(arm)


def spatial_inertia(inertial: Inertial) -> Any:
    """Return a link's inertia in the link's frame."""
    xx, xy, yy, xz, yz, zz = inertial.xx_xy_yy_xz_yz_zz
    turn = pin.rpy.rpyToMatrix(*inertial.rpy)
    tensor = turn @ np.array([[xx, xy, xz], [xy, yy, yz], [xz, yz, zz]]) @ turn.T
    inertia = pin.Inertia.Zero()  # its constructor refuses what the model check should report
    inertia.mass, inertia.lever, inertia.inertia = inertial.mass, np.array(inertial.xyz), tensor
    return inertia


def _build(xml: str) -> Any:
    """Parse with urdfdom, which gives its reasons on the standard error stream alone."""
    with tempfile.TemporaryFile() as log:
        stderr = os.dup(2)
        os.dup2(log.fileno(), 2)
        try:
            model, refusal = pin.buildModelFromXML(xml), ""
        except (ValueError, RuntimeError) as error:
            model, refusal = None, str(error)
        finally:
            os.dup2(stderr, 2)
            os.close(stderr)
        log.seek(0)
        reasons = re.findall(r"Error:\s+(.*)", log.read().decode(errors="replace"))
    if reasons or model is None:  # after some errors it goes on, with zeros
        raise WrenchToolsError(f"bad URDF: {'; '.join(reasons) or refusal}")
    return model
