"""`commission`: the doctor's findings and a calibration, from one tour, as a cell's two files."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from math import ceil
from os import PathLike
from typing import Any

import numpy as np

from wrench_tools.commissioning.cell_files import CellFiles
from wrench_tools.commissioning.examination import Examined, examine, examine_once, gather
from wrench_tools.commissioning.gathering import Gatherer, SensorRows
from wrench_tools.commissioning.live_tour import LiveTour
from wrench_tools.commissioning.sensor import fit_lines, known_facts, known_mass
from wrench_tools.errors import WrenchToolsError, check_choice
from wrench_tools.frames.lineage import lineage
from wrench_tools.recordings.recording import Recording, as_recording
from wrench_tools.robot.tree import Tree
from wrench_tools.sensor import calibration, verdict
from wrench_tools.sensor.decision import Facts, decide, in_si
from wrench_tools.sensor.diagnosis import Diagnosis, numbers
from wrench_tools.sensor.doctor import diagnose
from wrench_tools.sensor.exchange import exports
from wrench_tools.sensor.fit import regressor
from wrench_tools.sensor.noise import noise_of
from wrench_tools.sensor.observations import is_stream, observe
from wrench_tools.sensor.offset import shifted
from wrench_tools.sensor.readings import Readings
from wrench_tools.spatial.convention import FORCE_UNITS, SI
from wrench_tools.spatial.flat import IDENTITY
from wrench_tools.spatial.payload import Payload
from wrench_tools.stages.base.poses import Poses
from wrench_tools.stages.torques.loaded_link import heavy_neighbour

_LAST_REST = 4.0  # s: longer than any rest of a planned tour
_LEAST_TOUCH = 2.0  # N
_UNSEEN = 1.5  # m/s² of the tool's acceleration that the joints may not show
_SLOW_POSES = 0.026  # s: at a longer period, frames/tracker.py gives no acceleration
_ON_THE_AXIS = 0.005  # m: the weight of such a centre of mass does not load tz


@dataclass(frozen=True)
class Commissioned:
    """`input` holds the parameters of that name. `noise` and `touch_force` are in N."""

    frame: str
    base: str
    input: dict[str, Any]
    gravity: list[float]
    payload: Payload
    noise: float
    touch_force: float
    notes: list[str]
    launch: str | None
    exports: dict[str, str] = field(repr=False)
    warnings: list[str] = field(repr=False)

    def as_dict(self) -> dict[str, Any]:
        data = {key: value for key, value in vars(self).items() if key != "warnings"}
        return data | {"payload": self.payload.as_dict()}


def commission(
    recording: Recording | LiveTour,
    *,
    mass: float | None = None,
    sign: str | None = None,
    axes: str | None = None,
    about: str | None = None,
    acts_on: str | None = None,
    force_unit: str | None = None,
    torque_unit: str | None = None,
    delay: float | None = None,
    scale: Sequence[float] | None = None,
    output: str | PathLike[str] | None = None,
    force: bool = False,
    **flags: object,
) -> Commissioned:
    """Find all that the nodes must know of a raw sensor. The folder `output` gets the files."""
    mass = known_mass(mass)
    known = known_facts(delay, scale, sign=sign, force_unit=force_unit, torque_unit=torque_unit)
    known |= known_facts(axes=axes, about=about)
    if isinstance(recording, LiveTour):
        recording.last_rest = _LAST_REST
    else:
        recording = as_recording(recording, **flags)
    cell_files = CellFiles(output, recording, force=force) if output is not None else None

    if isinstance(recording, Recording) and delay is None:
        examined = examine(recording, mass)
    else:
        gatherer = gather(recording, Gatherer(recording.options, raw_delay=known.pop("delay", 0)))
        examined = examine_once(gatherer, mass)
    facts, readings, notes = _convention(examined, known, mass, is_on_time=delay is not None)
    fit = calibration.calibrate(readings)
    rows, frame = examined.gatherer.last, readings.frame
    base = examined.gatherer.base
    frames, topic = {"sensor": frame, "base": base}, rows.source.topic or recording.options.topic
    inputs = {
        "topic": recording.topic if isinstance(recording, LiveTour) else topic,
        "convention": "ignore",
        "axes": frames[facts["axes"]],
        "about": frames[facts["about"]],
        "acts_on": _loaded_link(rows.cell.poses, frame, fit.payload.mass, acts_on),
        **{fact: facts[fact] for fact in ("sign", "force_unit", "torque_unit", "scale")},
        "weight": "included",
        "rpy": [round(each, 4) + 0.0 for each in facts["mount_rpy"] or ()],
        "delay": round(readings.delay, 4),
    }
    inputs = {name: value for name, value in inputs.items() if value}
    if "topic" not in inputs:
        notes.append("A table names no topic or frames. For ROS, give --topic, --frame and --base.")
    if not (facts["izz_sign"] or scale) and np.hypot(*fit.payload.com[:2]) < _ON_THE_AXIS:
        notes.append("The tour does not test the sign of tz. Twist the tool by hand to check it.")
    noise = facts["noise"] or float(np.sqrt(3) * fit.rms[0])
    gravity = (readings.gravity.round(4) + 0.0).tolist()
    expected = 4 * noise + 3 * fit.rms[0] + _UNSEEN * fit.payload.mass
    if inertia_left := _inertia_left(rows, readings, fit.payload):
        notes.append(
            "The poses are too slow to remove the tool's inertia, so a move that is faster than "
            "the tour is a touch. Give the cell joint_states at 100 Hz, and a robot_description."
        )
    touch = max(ceil(2 * (expected + inertia_left)) / 2, _LEAST_TOUCH)
    shared = {"input": inputs, "gravity": gravity, "gravity_frame": base}
    if not rows.source.has_moving_tf:
        shared["pose_source"] = "model"
    own = {"outputs": {"contact": {"axes": base, "about": frame}}, "touch": {"force": touch}}
    launch = cell_files.write(shared, own, fit.payload) if cell_files else None
    notes, warnings = fit_lines(fit) + notes, examined.diagnosis.warnings
    pastes = exports(fit.payload, readings.gravity, base, facts, rows.poses)
    return Commissioned(
        frame, base, inputs, gravity, fit.payload, noise, touch, notes, launch, pastes, warnings
    )


def _convention(
    examined: Examined, known: dict[str, Any], mass: float | None, *, is_on_time: bool
) -> tuple[Facts, Readings, list[str]]:
    """Return the facts, the readings in SI and at the sensor, and any note."""
    diagnosis: Diagnosis = examined.diagnosis
    readings, notes = examined.readings, []
    if examined.gatherer.held.any():
        raise WrenchToolsError("the tool holds a part in this tour. Record the empty tool")
    if scale := known.get("scale"):
        readings = replace(readings, wrenches=readings.wrenches * scale)
        diagnosis = diagnosis if diagnosis.joints_in_degrees else diagnose(readings, mass)
        known = known | {"scale": None}
    rows, options = examined.gatherer.last, examined.gatherer.options
    if diagnosis.rivals and not options.base:
        _refuse_a_second_base(diagnosis, rows)
    mount = rows.poses.chain(rows.poses.top(rows.base), rows.base).fixed or IDENTITY
    if mount[8] < -0.4 and not options.gravity:  # at rest, that looks like the other sign
        down = numbers([-9.81 * each for each in mount[6:9]])
        raise WrenchToolsError(f"{rows.base!r} hangs in its tree. Give --gravity {down}")
    if diagnosis.fault or diagnosis.joints_in_degrees:
        raise WrenchToolsError(diagnosis.fault or verdict.IN_DEGREES)
    if diagnosis.swapped:
        raise WrenchToolsError(verdict.SWAPPED)
    if not diagnosis.choices or diagnosis.about is None:
        raise WrenchToolsError(". ".join(diagnosis.doubts))
    if diagnosis.choices[2:] and not is_on_time:
        delays = " or ".join(f"{each.facts['delay']:.3f}" for each in diagnosis.choices[2].options)
        raise WrenchToolsError(f"the tour repeats, so the delay may be {delays} s. Give --delay")
    noise = _noise(readings)  # before the shift, which smooths
    if not is_on_time and diagnosis.delay is None:
        notes.append("The tour does not show the delay, so it is 0. Faster swings show it.")
    elif not is_on_time and abs(diagnosis.delay or 0) > (diagnosis.delay_margin or 0):
        readings = shifted(readings, (diagnosis.delay or 0) - readings.delay)
    in_file = rows.source.units_in_file
    known = known | {fact: SI[fact] for fact in in_file}
    facts = decide(diagnosis, readings, known, mass)
    wrenches = in_si(readings.wrenches, readings.poses, facts)
    gravity = np.array(facts["gravity"] or readings.gravity)
    noise *= FORCE_UNITS[facts["force_unit"]]
    facts = {**facts, **in_file, "scale": scale or facts["scale"], "noise": noise}
    return facts, replace(readings, wrenches=wrenches, gravity=gravity), notes


def _refuse_a_second_base(diagnosis: Diagnosis, rows: SensorRows) -> None:
    """The weight hardly shows a turn about the vertical. A half turn only negates two axes."""
    used = 12 if diagnosis.about != "sensor" else 9 if diagnosis.axes != "sensor" else 0  # R, p
    for link in _lineage(rows.cell.poses, rows.frame):
        pose = rows.poses.chain(rows.base, link).fixed
        if pose and not np.allclose(np.abs(pose[:used]), IDENTITY[:used], atol=1e-3):
            raise WrenchToolsError(f"the driver may use {link!r} or {rows.base!r}. Give --base")


def _lineage(poses: Poses, frame: str) -> list[str]:
    in_urdf = poses.model.tree.parents if poses.description and poses.use_model else {}
    return lineage(in_urdf | (poses.tf.parents if poses.tf else {}), frame)


def _loaded_link(poses: Poses, frame: str, mass: float, stated: str | None) -> str:
    """The link that carries the frame, unless the URDF has the tool's mass in a link beside it."""
    if not poses.description:
        return stated or frame
    tree, links = Tree(poses.description), poses.description.links
    if stated:
        return check_choice("--acts-on", stated, list(links))
    carriers = [each for each in _lineage(poses, frame) if each in links]
    if not carriers:
        return frame
    link = heavy_neighbour(tree, carriers[0]) or carriers[0]
    in_urdf = sum(links[each].mass for each in tree.links_from(link))
    if tree.joints_between(tree.root, link) and (link == carriers[0] or 0.5 < in_urdf / mass < 2):
        return link
    raise WrenchToolsError(
        f"the URDF does not tell which link {frame!r} carries. Name the first link beyond the "
        "sensor with --acts-on"
    )


def _inertia_left(rows: SensorRows, readings: Readings, tool: Payload) -> float:
    """Return the tour's peak of inertial force, or 0 if the nodes can remove it from such poses."""
    states = rows.cell.poses.tallies["joint_states"].published if rows.source.description else 0
    if min(readings.pose_period, np.ptp(rows.stamps) / 1e9 / (states + 1)) < _SLOW_POSES:
        return 0.0
    loads = regressor(observe(readings).motion(), np.zeros(3))[:, :3, :4] @ np.r_[1, tool.com]
    return tool.mass * float(np.percentile(np.linalg.norm(loads, axis=1), 99))


def _noise(readings: Readings) -> float:
    """Return the rms of the force's length. A filter hides noise between readings that are near."""
    if not is_stream(readings):
        return 0.0
    stride = ceil(0.02 / np.median(np.diff(readings.times_or_rows)))
    return float(np.linalg.norm(noise_of(readings.wrenches[::stride, :3])))
