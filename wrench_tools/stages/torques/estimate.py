"""An output of statics: the contact, from the torques that the joints measure."""

from math import tau
from typing import TYPE_CHECKING

import numpy as np

from wrench_tools.config.settings import Estimate
from wrench_tools.errors import Cause, SampleError, listed
from wrench_tools.frames.rules import REORDERING
from wrench_tools.problems import Tally
from wrench_tools.robot.contact_solver import ContactSolver
from wrench_tools.robot.observer import MomentumObserver
from wrench_tools.robot.scale_check import ScaleCheck
from wrench_tools.spatial.arrays import Array
from wrench_tools.spatial.convention import Convention
from wrench_tools.spatial.flat import LARGEST
from wrench_tools.stages.base.answer import Answer
from wrench_tools.stages.base.cell import Cell
from wrench_tools.stages.base.events import TareEstimate
from wrench_tools.stages.base.results import Label, TorqueResult, WrenchResult
from wrench_tools.stages.base.sample import Context, Sample
from wrench_tools.stages.torques.torque_stage import TorqueStage

if TYPE_CHECKING:
    from wrench_tools.robot.tree import Tree

TORQUES, WRENCH = "estimated/torques", "estimated"

_FASTEST, _SMALLEST_JUMP = 30.0, 0.1  # a joint that moves more than both has jumped: per s, once
_MOST_MOTION = 0.002  # rad or m within the window of a tare
_ERROR_PERIOD = 50_000_000
_ERROR_MARGIN, _ERROR_SLACK = 1.25, 2.0  # so that the convention need not follow each move


def feeling_joints(tree: "Tree", link: str, settings: Estimate) -> list[int]:
    """Return the joints above the link, but not those whose efforts `identify` left out."""
    left_out = tree.arm.left_out if tree.arm and not settings.is_external else ()
    return [k for k in tree.joints_between(tree.root, link) if tree.joints[k] not in left_out]


class Estimator(TorqueStage):
    """The wrench has a tally of its own: it can fail alone."""

    name = TORQUES

    def __init__(self, cell: Cell, settings: Estimate) -> None:
        super().__init__(cell)
        self._settings, self._wrench_tally = settings, Tally(WRENCH)
        self._tare: Answer | None = None
        self._tare_rows: list[tuple[int, Array, Array]] = []
        self._observer: MomentumObserver | None = None
        self._time, self._q, self._has_velocities = 0, np.zeros(0), False
        self._velocities_lie, self._gaps_in_a_row = False, 0

    def prepare(self, context: Context) -> None:
        from wrench_tools.robot.dynamics import Dynamics  # the transformer needs no Pinocchio

        super().prepare(context)
        tree, frame = self._tree, self._settings.link
        link = self._model.named_link(frame)
        if not (joints := tree.joints_between(tree.root, link)):
            raise SampleError(Cause.UNKNOWN_LINK, f"no joint moves estimate.link, {frame!r}")
        if self._no_masses and not self._settings.is_external:
            raise SampleError(Cause.NO_MASSES, self._no_masses)
        self._silent.require(joints)
        self._others = np.setdiff1d(range(len(tree.joints)), joints)
        self._scale, self._dynamics = self._effort_scale(joints), Dynamics(tree)
        if not (joints := feeling_joints(tree, link, self._settings)):
            raise SampleError(Cause.NO_EFFORT, f"the arm file leaves out each joint of {frame!r}")
        self._joints, self._names = np.array(joints), tuple(tree.joints[k] for k in joints)
        self._turns = np.array([tree.moving[name].kind != "prismatic" for name in tree.joints])
        self._solver = ContactSolver(tree, link, joints, force_only=self._settings.force_only)
        if len(self._q) != len(tree.joints):
            self._observer = None
        zero = context.tool.estimate_tare or ()
        self._zero = np.array(zero) if len(zero) == len(joints) else np.zeros(len(joints))
        self._scale_check = ScaleCheck(tree, link, joints)
        frame = self._model.prefix + link
        self._notes: dict[str, object] = {"estimated": True, "bandwidth_hz": self._settings.hertz}
        if self._settings.force_only:
            self._notes |= {"force_only": True, "directions": self._solver.directions}
        self._label = Label(frame, Convention(frame, frame, frame, weight="removed"), {})
        self._errors: dict[str, float] | None = None
        self._errors_at: int | None = None

    def run(self, sample: Sample) -> None:
        if self._names[0] not in sample.joints.names:
            return  # a gripper's message, or another part of the arm's: once a period is enough
        if self._observer and 0 <= self._time - sample.time <= REORDERING:
            return
        q = self._positions(sample)
        effort, v = (
            self._rates(sample.joints.efforts) * self._scale,
            self._rates(sample.joints.velocities),
        )
        if len(self._others):
            effort[self._others], v = 0, v.copy()
            v[self._others] = 0
        if not effort.dot(effort) < LARGEST:
            self._observer = None
            missing = np.array(self._tree.joints)[~(abs(effort) < LARGEST**0.5 / len(effort))]
            raise SampleError(
                Cause.NO_EFFORT, f"joint_states has no effort for {listed(missing.tolist())}"
            )
        if not (self._settings.is_external or np.count_nonzero(effort)):
            self._refuse_zeros(q)
        self._observe(sample.time, q, v, effort)
        if not self._settings.is_external:
            self._scale_check.check(sample.time, q, effort)
        observer = self._observer
        if self._gaps_in_a_row > 2:
            words = "the joint states come too seldom for the observer: raise max_pose_gap"
            raise SampleError(Cause.GAP_IN_THE_POSES, words)
        if not (observer and observer.is_settled and observer.torques is not None):
            raise SampleError(
                Cause.SETTLING, "the observer has just started, and has not settled yet"
            )
        torques, positions = observer.torques[self._joints], q[self._joints]
        if self._tare and not self._tare.is_given:
            self._add_to_tare(self._tare, sample.time, positions, torques)
        torques, results = torques - self._zero, self.cell.results
        stamp, row = sample.stamp, sample.row
        results.append(
            TorqueResult(TORQUES, stamp, row, self._root, self._names, positions, torques)
        )
        try:
            wrench = self._solver.wrench(q, torques)
        except SampleError as error:
            self._wrench_tally.drop(error)
            return
        self._wrench_tally.published += 1
        if self._errors_at is None or not 0 <= sample.time - self._errors_at < _ERROR_PERIOD:
            self._state_errors(sample.time)
        results.append(WrenchResult(WRENCH, stamp, row, self._label, wrench))

    def on_event(self, event: object) -> None:
        if not isinstance(event, TareEstimate):
            return
        if self._tare and not self._tare.done:
            event.answer.refuse("a tare is under way")
        else:
            self._tare, self._tare_rows = event.answer, []

    def tallies(self) -> list[Tally]:
        return [self.tally, self._wrench_tally]

    def _add_to_tare(self, answer: Answer, time: int, positions: Array, torques: Array) -> None:
        rows = self._tare_rows
        if rows and (time < rows[-1][0] or len(torques) != len(rows[0][2])):
            rows.clear()
        rows.append((time, positions, torques))
        answer.renew(len(rows))
        if time - rows[0][0] < self.cell.settings.tare_window:
            return
        _, all_positions, all_torques = zip(*rows, strict=True)
        if (motion := np.ptp(all_positions, axis=0).max()) > _MOST_MOTION:
            answer.refuse(
                f"the arm is moving: a joint moved by {motion:.3f}. Stop it, and ask again"
            )
            return
        zero = tuple(np.mean(all_torques, axis=0).tolist())
        self.cell.tool.tare_estimate(zero, time + 1)
        numbers = ", ".join(f"{each:.3f}" for each in zero)
        answer.succeed(f"the estimated torques are tared by ({numbers}) N*m")

    def _refuse_zeros(self, q: Array) -> None:
        """A driver without efforts may send zeros, which would look like a contact."""
        if abs(self._tree.gravity_torques(q)).max() > 0.5:
            self._observer = None
            raise SampleError(
                Cause.NO_EFFORT,
                "each effort in joint_states is 0, although the arm holds its weight. If they are "
                "the external torques, set estimate.effort to external",
            )

    def _observe(self, time: int, q: Array, v: Array, effort: Array) -> None:
        observer = self._observer
        seconds, has_velocities = (time - self._time) / 1e9, v.dot(v) < LARGEST
        if observer:
            moved = q - self._q
            if len(self._others):
                moved[self._others] = 0
            if (squared := moved.dot(moved)) > 9:  # an angle may wrap
                moved -= tau * np.round(moved / tau) * self._turns
                squared = moved.dot(moved)
            has_jumped = squared > max(_FASTEST * seconds, _SMALLEST_JUMP) ** 2
            is_gap = seconds > self.cell.poses.settings.rules.max_gap / 1e9
            self._gaps_in_a_row = self._gaps_in_a_row + 1 if is_gap else 0
            if has_jumped or is_gap or seconds <= 0:
                observer = None
            elif has_velocities and np.count_nonzero(v):
                self._velocities_lie = False
            elif has_velocities and squared > (0.05 * seconds) ** 2 + 1e-7:
                self._velocities_lie = True  # some drivers fill them with zeros
        has_velocities = has_velocities and not self._velocities_lie
        if observer is None or has_velocities != self._has_velocities:
            self._observer = MomentumObserver(self._settings.hertz)
        elif self._settings.is_external:
            observer.add(seconds, effort)
        elif has_velocities:
            observer.step(self._dynamics, seconds, q, v, effort)
        else:
            observer.step_by(self._dynamics, seconds, q, moved, effort)
        self._time, self._q, self._has_velocities = time, q, has_velocities

    def _effort_scale(self, joints: list[int]) -> Array:
        tree, given = self._tree, self._settings.effort_scale
        if not given:
            return (
                tree.arm.column("effort_scale", tree.joints)
                if tree.arm
                else np.ones(len(tree.joints))
            )
        scale = np.ones(len(tree.joints))
        if len(given) not in (1, len(joints), len(scale)):
            raise SampleError(
                Cause.NO_EFFORT,
                f"estimate.effort_scale has {len(given)} numbers. Give one, or one for each of "
                f"{listed(tree.joints[k] for k in joints)}",
            )
        scale[slice(None) if len(given) == len(scale) else joints] = given
        return scale

    def _state_errors(self, time: int) -> None:
        """Put the expected errors of this pose into the convention, if the old ones do not fit."""
        needed, stated, is_first = (
            self._solver.expected_errors(),
            self._errors,
            self._errors_at is None,
        )
        self._errors_at = time
        if needed and not (
            stated and all(x <= stated[k] <= _ERROR_SLACK * x for k, x in needed.items())
        ):
            self._errors = {key: float(f"{_ERROR_MARGIN * x:.2g}") for key, x in needed.items()}
        elif not is_first:
            return
        self._label = self._label._replace(notes={**self._notes, "expected_error": self._errors})
