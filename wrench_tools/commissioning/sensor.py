"""`calibrate` and `diagnose` on a recording. Each result has its verb's JSON keys as attributes."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from os import PathLike
from typing import Any

import numpy as np

from wrench_tools import files
from wrench_tools.commissioning.examination import Diagnosed, examine, examine_once, gather
from wrench_tools.commissioning.gathering import Gatherer
from wrench_tools.commissioning.live_tour import LiveTour
from wrench_tools.config.parameters import LONGEST_DELAY, Factors
from wrench_tools.errors import WrenchToolsError, check_choice
from wrench_tools.recordings.recording import Recording, as_recording
from wrench_tools.sensor import calibration, doctor, verdict
from wrench_tools.sensor.diagnosis import Diagnosis
from wrench_tools.sensor.exchange import exports
from wrench_tools.sensor.offset import RESOLUTION, find_offsets, shifted
from wrench_tools.sensor.readings import Readings
from wrench_tools.spatial import si
from wrench_tools.spatial.convention import CHOICES
from wrench_tools.spatial.payload import Payload


@dataclass(frozen=True)
class Calibrated:
    """`mass`, `com` and the other fields of the payload's file are attributes too."""

    payload: Payload
    residual: dict[str, float]
    coverage: float
    used: int
    set_aside: int
    notes: list[str]
    exports: dict[str, str] = field(repr=False)
    warnings: list[str]
    summary: list[str] = field(repr=False)

    def __getattr__(self, name: str) -> Any:
        if name not in ("schema", "frame", "mass", "com", "bias", "inertia", "uncertainty"):
            raise AttributeError(f"a calibration has no attribute {name!r}")
        return self.payload.as_dict().get(name)

    def as_dict(self) -> dict[str, Any]:
        keys = "residual", "coverage", "used", "set_aside", "notes", "exports"
        return self.payload.as_dict() | {key: getattr(self, key) for key in keys}


def calibrate(
    recording: Recording | LiveTour,
    *,
    sign: str | None = None,
    axes: str = "sensor",
    about: str = "sensor",
    force_unit: str | None = None,
    torque_unit: str | None = None,
    delay: float = 0.0,
    scale: Sequence[float] | None = None,
    output: str | PathLike[str] | None = None,
    force: bool = False,
    **flags: object,
) -> Calibrated:
    """Find the tool's mass and centre of mass, and the sensor's bias. `output` gets the payload."""
    facts = known_facts(delay, scale, sign=sign, force_unit=force_unit, torque_unit=torque_unit)
    places = known_facts(axes=axes, about=about)
    in_base = tuple(fact for fact, value in places.items() if value == "base")
    if not isinstance(recording, LiveTour):
        recording = as_recording(recording, **flags)
    if output:
        inputs = [*recording.files, recording.options.urdf_file]
        files.check_output(str(output), inputs, files.PAYLOAD, force=force)
    fit, readings, gatherer = _fit_with_retry(recording, facts, in_base)
    sources = recording.sources if isinstance(recording, Recording) else ()
    is_in_files = any("force" in each.stated_units or each.unit_factors[0] for each in sources)
    is_stated = is_in_files or "force_unit" in facts or "scale" in facts
    if fit.payload.mass > si.HEAVIEST_BODY and not is_stated:
        raise si.NotSI(
            f"the mass comes out as {fit.payload.mass:,.0f} kg, so the numbers are probably "
            "counts, or mN: give their factors in --scale, or --units mN. If they are newtons, "
            "give --force-unit N"
        )
    if output:
        fit.payload.save(str(output))
    given = vars(gatherer.last.cell.input.convention)  # the flags, and any recorded convention
    raw = given | facts | gatherer.last.source.units_in_file
    for fact in ("axes", "about"):
        raw[fact] = "sensor" if given[fact] == readings.frame and fact not in in_base else "base"
    return Calibrated(
        fit.payload,
        dict(zip(("force", "torque"), fit.rms.tolist(), strict=True)),
        fit.coverage,
        int(fit.used.sum()),
        int((~fit.used).sum()),
        fit.notes,
        exports(fit.payload, readings.gravity, gatherer.base, raw, gatherer.last.poses),
        gatherer.warnings,
        fit_lines(fit),
    )


def known_facts(
    delay: float | None = None, scale: Sequence[float] | None = None, **given: str | None
) -> dict[str, Any]:
    """Check the flags that are `input` parameters, and return those that are given."""
    choices = CHOICES | dict.fromkeys(("axes", "about"), ("sensor", "base"))
    facts: dict[str, Any] = {
        fact: check_choice(f"--{fact.replace('_', '-')}", value, choices[fact])
        for fact, value in given.items()
        if value
    }
    if delay is not None:
        facts["delay"] = files.number("--delay", delay)
    if abs(facts.get("delay", 0)) > LONGEST_DELAY:
        raise WrenchToolsError(
            f"--delay is {delay}; it is in seconds, from -{LONGEST_DELAY:g} to {LONGEST_DELAY:g}"
        )
    if scale is not None:
        facts["scale"] = Factors("", None).read("--scale", np.ravel(scale).tolist())
    return facts


def _fit_with_retry(
    recording: Recording | LiveTour, facts: Mapping[str, object], in_base: tuple[str, ...]
) -> tuple[calibration.Calibration, Readings, Gatherer]:
    """If the fit fails or is poor, the cause may be a clock offset, or wrong joint values."""
    sign, refusal = str(facts.get("sign", "on_robot")), None
    readings = None
    try:
        gatherer = gather(recording, Gatherer(recording.options, facts, in_base))
        readings = gatherer.readings()
        fit = calibration.calibrate(readings, sign)
        is_poor = fit.unexplained > calibration.POOR
        if facts["delay"] or not (is_poor or any(find_offsets(readings))):
            return fit, readings, gatherer
    except WrenchToolsError as error:
        refusal = error
    found = Diagnosis()
    if isinstance(recording, Recording):
        with suppress(WrenchToolsError):
            found = examine(recording, None).diagnosis
    elif readings and not in_base:
        found = doctor.diagnose(readings)
    if found.joints_in_degrees:
        raise WrenchToolsError(verdict.IN_DEGREES[0].lower() + verdict.IN_DEGREES[1:])
    if found.fault and found.choices:  # the joints are coupled
        raise WrenchToolsError(found.fault)
    if found.delay and abs(found.delay) > RESOLUTION and not facts["delay"]:
        if isinstance(recording, LiveTour) and readings:
            readings = shifted(readings, found.delay)
        else:
            gatherer = Gatherer(recording.options, {**facts, "delay": found.delay}, in_base)
            readings = gather(recording, gatherer).readings()
        fit, refusal = calibration.calibrate(readings, sign), None
        note = (
            f"The wrench lags the poses by {found.delay:.3f} s, and the fit allows for that. Give "
            "the nodes the same input.delay"
        )
        fit = replace(fit, notes=[note, *fit.notes])
    if refusal or readings is None:
        raise refusal or WrenchToolsError("there are no wrenches")
    return fit, readings, gatherer


def diagnose(
    recording: Recording | LiveTour, *, mass: float | None = None, **flags: object
) -> Diagnosed:
    """Find a sensor's sign, axes, point, units and delay. The tool's `mass` checks the units."""
    mass = known_mass(mass)
    if isinstance(recording, LiveTour):
        return examine_once(gather(recording, Gatherer(recording.options)), mass).diagnosis
    return examine(as_recording(recording, **flags), mass).diagnosis


def known_mass(mass: float | None) -> float | None:
    if mass is not None and files.number("--mass", mass) <= 0:
        raise WrenchToolsError(f"--mass is {mass}; it must be above 0")
    return None if mass is None else float(mass)


def payload_rows(payload: Payload) -> list[tuple[object, ...]]:
    data = payload.as_dict()
    margins = data.get("uncertainty", {})
    found = [("mass", "kg", [data["mass"]], [margins["mass"]] if "mass" in margins else [])]
    found += [("centre of mass", "m", data["com"], margins.get("com", []))]
    for part, unit in (("force", "N"), ("torque", "N·m")):
        found += [(f"{part} bias", unit, data["bias"][part], margins.get("bias", {}).get(part, []))]
    for keys in (("ixx", "iyy", "izz"), ("ixy", "ixz", "iyz")) if "inertia" in data else ():
        values = [data["inertia"][k] for k in keys]
        errors = [margins["inertia"][k] for k in keys if k in margins.get("inertia", {})]
        found += [(" ".join(keys), "kg·m²", values, errors)]
    return [
        (name, unit, *values, *[""] * (3 - len(values)), *(["±", *errors] if errors else []))
        for name, unit, values, errors in found
    ]


def fit_lines(result: calibration.Calibration) -> list[str]:
    used = int(result.used.sum())
    kind = "poses at rest" if result.at_rest else "moments of the motion"
    return [
        f"From {used} {kind}; {len(result.used) - used} set aside as contacts or outliers. "
        "± is the 95 % interval.",
        f"The residual is {result.rms[0]:.3f} N and {result.rms[1]:.4f} N·m rms. "
        f"The poses' coverage is {result.coverage:.0%}.",
        *(f"{note}." for note in result.notes),
    ]
