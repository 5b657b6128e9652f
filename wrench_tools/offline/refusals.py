"""The parameters that a recording cannot honour. To ignore one would give wrong numbers."""

from collections.abc import Sequence
from dataclasses import replace

from wrench_tools.config.settings import Input, Nodes, Settings
from wrench_tools.errors import WrenchToolsError
from wrench_tools.recordings.source import Source
from wrench_tools.spatial.convention import SI

_NEED_TIME = ("low_pass_hz", "input.delay", "drift.rate")


def check_source(source: Source, settings: Settings) -> None:
    if settings.input.stamps_on_arrival and not source.is_bag:
        raise WrenchToolsError("input.stamp is 'arrival', but only a bag has the times of arrival")
    if not source.has_times and (names := [n for n in _NEED_TIME if settings.values.get(n)]):
        raise WrenchToolsError(
            f"{' and '.join(names)} cannot work without the time of each row, and the table "
            "has none. Name its time column with --columns, or give --rate HZ"
        )


def input_for(source: Source, given: Input) -> Input:
    """A table that names its units is in SI already. A unit that agrees must not count twice."""
    facts = dict(given.facts)
    for fact, in_file in source.units_in_file.items():
        if (unit := facts.get(fact, SI[fact])) != SI[fact]:
            if unit != in_file:
                raise WrenchToolsError("the table's header names its units, so set no other unit")
            facts[fact] = SI[fact]
    return replace(given, facts=facts)


def check_process(sources: Sequence[Source], nodes: Nodes) -> None:
    """Refuse what the running nodes would do in another way than `process` can."""
    first = nodes.first
    if not nodes.transformer and any(first.touch):
        raise WrenchToolsError(
            "touch.force and touch.torque need the transformer: set target_frames, or remove them"
        )
    if nodes.estimate and any(output.name == "estimated" for output in first.outputs):
        raise WrenchToolsError("with estimate.link, no output may be named 'estimated': rename it")
    if not nodes.transformer or first.poses.source != "model":
        return
    for source in sources:
        if source.has_moving_tf and not (source.description and source.has_joints):
            lack = "robot_description. Give --urdf, or set" if source.has_joints else "joints. Set"
            raise WrenchToolsError(
                f"pose_source is 'model', but the recording has no {lack} pose_source to 'tf2' "
                "to use the recorded poses"
            )


def shared_description(nodes: Nodes) -> str:
    """Return the parameter `robot_description`. A recording has one robot."""
    texts = {each.poses.robot_description for each in nodes.present} - {""}
    if len(texts) > 1:
        raise WrenchToolsError("robot_description must be the same for both nodes")
    return next(iter(texts), "")
