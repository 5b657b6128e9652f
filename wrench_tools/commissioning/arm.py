"""`identify` on a recording. The result has the verb's JSON keys as attributes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike

from wrench_tools import files
from wrench_tools.commissioning.joint_logs import JointLogs
from wrench_tools.errors import WrenchToolsError, listed
from wrench_tools.plots import figures
from wrench_tools.recordings.options import Options
from wrench_tools.recordings.recording import Recording, as_recording
from wrench_tools.robot import urdf
from wrench_tools.robot.arm import Arm, is_same_gravity, spaced
from wrench_tools.robot.identification.efforts import check_efforts
from wrench_tools.robot.identification.fit import fit
from wrench_tools.robot.identification.gravity import SingleFits
from wrench_tools.robot.identification.known_load import Factors, find_factors
from wrench_tools.robot.identification.model import Equations, Model, rms
from wrench_tools.robot.identification.motion import Motion, motion_of
from wrench_tools.robot.identification.new_urdf import with_new_inertials
from wrench_tools.robot.identification.unexplained import misfit_joint, weightless_joint
from wrench_tools.robot.identification.validation import Residuals, held_out_residuals, poor_motions
from wrench_tools.robot.tree import GRAVITY, Tree
from wrench_tools.spatial.arrays import Array, checked
from wrench_tools.spatial.si import NotSI

File = str | PathLike[str]
_HEAVIEST_LOAD = 20  # times the mass of the arm in its URDF, which may be poor
_CHECK_THE_LOG = "Check that the joints have the URDF's order, zeros and directions"


@dataclass(frozen=True)
class Identified:
    """The fields up to `joints` are the arm file's. The residuals are on held-out data."""

    schema: int
    robot: str
    gravity: list[float]
    left_out: list[str]
    joints: dict[str, dict[str, Any]] = field(repr=False)
    residual: dict[str, dict[str, float]]
    needs_motion: dict[str, str]
    seconds: float
    warnings: list[str]


def identify(
    recording: Recording,
    *,
    output: File | None = None,
    output_urdf: File | None = None,
    plot: File | None = None,
    force: bool = False,
    effort_scale: ArrayLike | None = None,
    loaded: Recording | File | Sequence[File] | None = None,
    load_mass: float | None = None,
    **flags: Any,
) -> Identified:
    """Find an arm's masses, friction, rotors, offsets and gravity. `output` gets the arm file.

    `loaded` is a second recording, in which the arm carries `load_mass` kg more. It gives the
    factors from effort to torque.
    """
    options = as_recording(recording, **flags).options
    second, mass = _second_recording(loaded, load_mass, options)
    inputs = [*recording.files, *(() if second is None else second.files), options.urdf_file]
    for path, kind in ((output, files.ARM), (output_urdf, files.URDF), (plot, files.PNG)):
        if path:
            files.check_output(Path(path), inputs, kind, force=force)
            inputs.append(Path(path))  # so that no other output takes its place
    text = _urdf_text(options, flags.get("xacro_args")) if output_urdf else b""

    logs = JointLogs(recording, options, recording.notes)
    if logs.description is None:
        raise WrenchToolsError("the recording has no robot_description: give --urdf")
    tree = Tree(logs.description)
    model = Model(tree, logs.measured_joints(tree))
    motion = motion_of(logs.logs(tree, model.joints), model.indices)

    singles = SingleFits(model, motion)
    gravity = _gravity(singles, options.gravity)
    tree.set_gravity(gravity)

    warnings = list(recording.notes)
    scale = _given_scale(effort_scale, model.joints)
    if second is not None:
        of_arm = sum(link.mass for link in tree.inertials.values())
        if mass > _HEAVIEST_LOAD * of_arm and not tree.missing_masses():
            raise NotSI(f"--load-mass is {mass:g} kg, for an arm of {of_arm:g} kg. Is it in grams?")
        with_load = JointLogs(second, second.options, warnings).logs(tree, model.joints)
        carrier = _carrier(model, options.frame)
        factors = find_factors(model, motion, motion_of(with_load, model.indices), carrier, mass)
        scale = _fill_factors(factors, scale, model.joints, warnings)
    errors, is_measured = singles.errors(gravity), second is not None
    arm, residuals = _fit_arm(model, motion, scale, errors, warnings, is_measured=is_measured)
    if arm.left_out and not (options.gravity or is_same_gravity(gravity, GRAVITY)):
        raise WrenchToolsError(
            f"no model explains the effort of {listed(arm.left_out)}, and gravity comes out as "
            f"{spaced(gravity)}, so nothing is saved. {_CHECK_THE_LOG}. If the base is tilted so, "
            "give that --gravity"
        )
    model = Model(tree, list(arm.joints))

    # All is computed before anything is written, and the arm file comes last.
    contents = {}
    if plot:
        contents[plot] = _plot(model.joints, residuals, motion.seconds)
    if output_urdf:
        contents[output_urdf] = with_new_inertials(text, tree, arm).encode()
    for path, content in contents.items():
        with files.replacing(Path(path)) as new:
            new.write_bytes(content)
    if output:
        arm.save(Path(output))
    sizes = zip(model.joints, *(rms(each).tolist() for each in residuals), strict=True)
    stored: dict[str, Any] = arm.as_dict()
    return Identified(
        **stored,
        residual={name: {"before": before, "after": after} for name, before, after in sizes},
        needs_motion=poor_motions(model, motion),
        seconds=motion.seconds,
        warnings=warnings,
    )


def _gravity(singles: SingleFits, stated: Sequence[float] | None) -> Array:
    found = singles.best_gravity(np.array(stated or GRAVITY)).round(3) + 0.0
    if stated and not is_same_gravity(stated, found):
        raise WrenchToolsError(
            f"--gravity is {spaced(stated)}, but the efforts show {spaced(found)} in the root "
            "link's axes, so nothing is saved. Leave --gravity out"
        )
    return np.array(stated or found, float)


def _fit_arm(
    whole: Model,
    motion: Motion,
    given: Array | None,
    errors_alone: Mapping[str, float],
    warnings: list[str],
    *,
    is_measured: bool,
) -> tuple[Arm, Residuals]:
    """Leave out one unexplained joint after the other, and fit the rest."""
    tree, left_out, checked_efforts = whole.tree, list[str](), False
    scale = np.ones(len(tree.joints))
    scale[whole.indices] = 1.0 if given is None else given
    motion, model = motion.scaled(scale), whole
    while True:
        equations, slides = Equations(model, motion.smooth), motion.slides[:, model.indices]
        if not (joint := weightless_joint(equations, slides)):
            if not checked_efforts:
                flags = {"is_given": given is not None, "is_measured": is_measured}
                warnings += check_efforts(equations, slides, scale, whole, **flags)
                checked_efforts = True
            alone = np.array([errors_alone.get(name, np.nan) for name in model.joints])
            if not (joint := misfit_joint(equations, slides, motion.period, alone)):
                break
        left_out.append(joint)
        if 2 * len(left_out) > len(whole.joints):
            raise WrenchToolsError(
                f"the fit of {listed(left_out)} is no better than a constant, or contradicts the "
                "other joints, so nothing is saved. Check the efforts, and --effort-scale"
            )
        model = Model(tree, [name for name in model.joints if name != joint])
    if left_out:
        warnings.append(
            f"a model of the arm does not explain the effort of {listed(left_out)}. Such a joint "
            "is left out: its link stays as in the URDF, and no estimate uses its effort. If that "
            "effort is reversed or in another unit, give its factor in --effort-scale. "
            + _CHECK_THE_LOG
        )
    residuals = held_out_residuals(equations, motion)
    solution = fit(equations, slides, motion.period, np.ones(len(slides), bool))
    noises, factors = rms(residuals.after).tolist(), scale[model.indices].tolist()
    joints = {
        name: model.arm_joint(solution, k)._replace(noise=noises[k], effort_scale=factors[k])
        for k, name in enumerate(model.joints)
    }
    gravity = tuple(tree.model.gravity.linear.tolist())
    return Arm(tree.description.name, joints, gravity, tuple(left_out)), residuals


def _given_scale(effort_scale: ArrayLike | None, joints: Sequence[str]) -> Array | None:
    if effort_scale is None:
        return None
    scale = checked("--effort-scale", effort_scale).ravel()
    if len(scale) not in (1, len(joints)) or not scale.all():
        raise WrenchToolsError(
            f"--effort-scale takes one factor, or one for each of {listed(joints)}; none may be 0"
        )
    return scale * np.ones(len(joints))


def _second_recording(
    loaded: Recording | File | Sequence[File] | None, mass: float | None, options: Options
) -> tuple[Recording | None, float]:
    if (loaded is None) != (mass is None):
        raise WrenchToolsError("give --loaded and --load-mass together")
    if loaded is None:
        return None, 0.0
    if (kilograms := files.number("--load-mass", mass)) <= 0:
        raise WrenchToolsError(f"--load-mass is {mass}; it must be above 0")
    if isinstance(loaded, Recording):
        return loaded, kilograms
    is_many = isinstance(loaded, Sequence) and not isinstance(loaded, str)
    return Recording(cast("list[File]", loaded if is_many else [loaded]), options), kilograms


def _carrier(model: Model, link: str) -> int:
    """Return which of the model's joints has the load on its body: by default the last."""
    tree = model.tree
    if link:
        tree.frame(link)
    ends = [link] if link else [tree.link_of(joint) for joint in model.joints]
    above = {k for end in ends for k in tree.joints_between(tree.root, end)} & set(model.indices)
    if not above or not above <= set(tree.joints_between(tree.root, ends[-1])):
        raise WrenchToolsError("name the moving link that carries the load with --frame")
    return model.indices.index(max(above))


def _fill_factors(
    factors: Factors, given: Array | None, joints: Sequence[str], warnings: list[str]
) -> Array:
    """Fill in the factors that the load does not determine, and say so."""
    values, known = factors.values.copy(), np.flatnonzero(factors.determined)
    for k in np.flatnonzero(~factors.determined).tolist():
        nearest = known[np.argmin(abs(known - k))]
        values[k] = np.copysign(values[nearest], values[k]) if given is None else given[k]
        origin = f"the factor of {joints[nearest]!r}" if given is None else "the given factor"
        warnings.append(
            f"the load does not determine the factor of {joints[k]!r}, so it gets {origin}, "
            f"{values[k]:.4g}. For such a joint, --effort-scale counts if you give it too"
        )
    return values


def _urdf_text(options: Options, xacro_args: Mapping[str, str] | None) -> bytes:
    """Return the whole URDF: a `Description` has no meshes and no plugins."""
    if not options.urdf_file or not options.description:
        raise WrenchToolsError("--output-urdf needs --urdf, the file to copy")
    path = files.expanded(options.urdf_file)
    with files.naming(path):
        text = urdf.read_text(path, xacro_args)
        if urdf.parse(text).xml != options.description.xml:
            raise WrenchToolsError("for output_urdf, give urdf and xacro_args to identify itself")
    return text.encode() if isinstance(text, str) else text


def _plot(joints: Sequence[str], residuals: Residuals, seconds: float) -> bytes:
    both = np.stack(residuals, axis=-1)
    panels = [
        (name.replace("$", r"\$"), ("URDF", "identified"), both[:, k])
        for k, name in enumerate(joints)
    ]
    label = "time in motion (s). The lines are the torques left on held-out data, in N·m or N"
    return figures.over_time(np.linspace(0, seconds, len(both)), panels, label)
