"""All that the report finds in a recording. A step that fails leaves its reason."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace

import yaml

from wrench_tools.commissioning.examination import Examined, examine, gather
from wrench_tools.commissioning.gathering import Gatherer
from wrench_tools.config import parameters
from wrench_tools.config.parameter_file import dotted
from wrench_tools.config.parameters import STATICS, TRANSFORMER
from wrench_tools.config.settings import Nodes, Settings
from wrench_tools.errors import Cause, WrenchToolsError, shortened
from wrench_tools.offline.processing import with_parameters
from wrench_tools.offline.tool_changes import recorded_tools
from wrench_tools.offline.window import Window
from wrench_tools.recordings.recording import Recording
from wrench_tools.recordings.source import add_notes
from wrench_tools.report.contact import Run
from wrench_tools.report.traces import Traces
from wrench_tools.sensor.calibration import Calibration, calibrate
from wrench_tools.sensor.readings import COMPONENTS
from wrench_tools.spatial.payload import Payload
from wrench_tools.tool.text import ToolMessage

RECORDED = "recorded"


@dataclass
class Findings:
    """`prescribed` holds the doctor's parameters by their dotted names, if they can be used.

    Without a parameter file, `tools` are the bag's messages of `~/tool`. With `follows_bag`, their
    payload and zero are used.
    """

    recording: Recording
    window: Window
    config: str
    payload_file: str
    payload: Payload | None
    raw: Traces = field(default_factory=Traces)
    tools: list[ToolMessage] = field(default_factory=list)
    follows_bag: bool = False
    frame: str = ""
    base: str = ""
    examined: Examined | None = None
    prescribed: dict[str, object] = field(default_factory=dict)
    calibration: Calibration | None = None
    run: Run | None = None
    why_no_verdict: str = ""
    why_no_calibration: str = ""
    why_no_run: str = ""

    @property
    def has_wrenches(self) -> bool:
        return any(source.has_wrenches for source in self.recording.sources)

    @property
    def is_tool_known(self) -> bool:
        """The user or the bag has told what the cell is, so the doctor only checks that."""
        return bool(self.config or self.payload_file or self.follows_bag)

    @property
    def has_bags_parameters(self) -> bool:
        """A bag of version 0.2.0 has no node's name, and no parameters."""
        return bool(self.tools and self.tools[0].node and (self.follows_bag or not self.prescribed))

    @property
    def shows_contact(self) -> bool:
        """Readings of an unknown unit that hold the tool's weight matter only if they clipped."""
        is_known = self.is_tool_known or self.prescribed
        return bool(self.run and (is_known or Cause.SATURATED in self.run.events))

    @property
    def verdict(self) -> Examined | None:
        """Of a cell at work, the doctor may have nothing to say."""
        found = self.examined
        has_words = found and (found.diagnosis.choices or found.diagnosis.fault)
        return found if has_words or not self.is_tool_known else None

    @property
    def warnings(self) -> list[str]:
        notes = list(self.recording.notes)
        add_notes(notes, *(self.verdict.diagnosis.warnings if self.verdict else ()))
        if any(each.parameters != self.tools[0].parameters for each in self.tools):
            notes.append("the sensor's parameters change in the bag, but the first ones are used")
        add_notes(notes, *(self.run.notes if self.run else ()))
        return [shortened(each) for each in notes]

    @property
    def bias_changes(self) -> list[str]:
        """What the fit says about a drift or a step of the bias."""
        return self.calibration.bias_changes if self.calibration else []

    def when(self, start: float, end: float | None = None) -> str:
        form = "{:.3f}" if self.window.has_times else "{:.0f}"
        words = " to ".join(map(form.format, [start] if end in (None, start) else [start, end]))
        return f"{words} s" if self.window.has_times else f"row {words}"


def find(
    recording: Recording,
    config: str,
    nodes: Nodes | None,
    payload_file: str,
    mass: float | None,
    span: tuple[float | None, float | None],
    *,
    ignore_tool: bool,
) -> Findings:
    """`nodes` are the settings from the file `config`, if there is one."""
    ignore_tool |= bool(payload_file)  # the user's payload overrides a bag's tool state
    if nodes:
        recording = with_parameters(recording, nodes)
        payload_file, payload = nodes.first.payload_file, nodes.first.payload
    elif payload := Payload.from_file(payload_file) if payload_file else None:
        recording = recording.with_options(replace(recording.options, default_frame=payload.frame))
    found = Findings(recording, Window(recording, *span), config, payload_file, payload)
    with suppress(WrenchToolsError):  # the run tells of a tool state that cannot be read
        found.tools = [] if nodes else [t for s in recording.sources for t in recorded_tools(s)]
    found.follows_bag = not ignore_tool and any(each.present.payload for each in found.tools)
    if found.has_wrenches:
        _diagnose(found, mass)
    if not found.is_tool_known:
        _calibrate(found)
        found.follows_bag = bool(found.tools) and not (ignore_tool or found.prescribed)
    try:
        ignore_tool = ignore_tool or not (nodes or found.follows_bag)
        nodes = nodes or _own_nodes(found)
        found.run = Run(recording, nodes, Window(recording, *span), ignore_tool=ignore_tool)
    except WrenchToolsError as error:
        if config or payload_file:
            raise
        found.why_no_run = str(error)
    return found


def _diagnose(found: Findings, mass: float | None) -> None:
    """The doctor takes the whole recording. For a window, it runs only if the numbers need it."""
    gatherer, window = Gatherer(found.recording.options), found.window
    batches = gatherer.batches(found.recording)
    for batch in window.cut(batches):
        found.frame = found.frame or batch.frame
        found.raw.advance(batch)
        found.raw.add(RECORDED, COMPONENTS, batch.wrenches)
    if not window.rows:
        raise WrenchToolsError("there are no wrenches")
    if not found.raw.rows:
        window.refuse("no row lies there")
    found.base = gatherer.last.base
    if not window.is_whole and (found.config or (found.follows_bag and found.tools[0].node)):
        return
    for _ in batches:
        pass
    try:
        found.examined = examine(found.recording, mass, gatherer)
    except WrenchToolsError as error:
        found.why_no_verdict = str(error)
    else:
        found.prescribed = _prescribed(found.examined)


def _prescribed(examined: Examined) -> dict[str, object]:
    """Read the block that a user would paste, so that the page shows what that block does."""
    diagnosis, readings = examined.diagnosis, examined.readings
    blocks = [diagnosis.parameters]
    is_point_unknown = diagnosis.sign and diagnosis.axes and not diagnosis.about
    if not blocks[0] and is_point_unknown and all(c.is_settled for c in diagnosis.choices[1:]):
        # A sensor at the base's origin has the same torque about either point.
        blocks = [each["parameters"] for each in diagnosis.alternatives]
    for block in filter(None, blocks):
        given = dotted(yaml.safe_load(block)["/**"]["ros__parameters"])
        has_frames = {given["input.axes"], given["input.about"]} <= {readings.frame, readings.base}
        if has_frames and (len(blocks) == 1 or given["input.about"] == readings.frame):
            # The doctor judged the numbers as they are, whatever a recorded convention says.
            return given | {"input.acts_on": readings.frame, "input.convention": "ignore"}
    return {}


def _calibrate(found: Findings) -> None:
    given = found.prescribed
    if not given:
        found.why_no_calibration = "the doctor could not settle what the sensor's numbers mean"
        return
    facts = {n.removeprefix("input."): v for n, v in given.items() if n.startswith("input.")}
    options = found.recording.options.with_flags(gravity=given.get("gravity"))
    if facts["weight"] == "removed":
        found.why_no_calibration = "the driver removes the tool's weight already"
        return
    try:
        readings = gather(found.recording, Gatherer(options, facts)).readings()
        found.calibration = calibrate(readings, str(facts["sign"]))
        found.payload = found.calibration.payload
    except WrenchToolsError as error:
        found.why_no_calibration = str(error)


def _own_nodes(found: Findings) -> Nodes:
    """Return the settings for a report without a parameter file."""
    given: dict[str, object] = {"payload_file": found.payload_file}
    sources, options = found.recording.sources, found.recording.options
    if found.has_bags_parameters:
        given |= {"gravity_frame": "" if sources[0].description else found.base}
        given |= found.tools[0].parameters
        if options.gravity:
            given |= {"gravity": list(options.gravity), "gravity_frame": found.base}
    elif found.examined:
        readings = found.examined.readings
        given |= {"gravity": readings.gravity.tolist(), "gravity_frame": readings.base}
        given |= found.prescribed
    if found.payload and given.get("input.weight") == "removed":
        raise WrenchToolsError(
            "the doctor finds that the driver removes the tool's weight already, so --payload "
            "would take it away twice. Leave --payload out"
        )
    transformer = _settings(TRANSFORMER, given | {"target_frames": ["none"]}, found.payload)
    nodes = Nodes(replace(transformer, outputs=()))
    has_contact = found.payload or found.follows_bag or given.get("input.weight") == "removed"
    if has_contact and all(each.description and each.has_joints for each in sources):
        return nodes._replace(statics=_settings(STATICS, given, found.payload))
    return nodes


def _settings(node: str, given: Mapping[str, object], payload: Payload | None) -> Settings:
    return Settings.of(node, parameters.read(node, given), payload=payload)
