"""Wrist wrenches in any frame, with their convention, and the joint torques they cause."""

from importlib import import_module
from typing import TYPE_CHECKING

from wrench_tools.errors import WrenchToolsError

if TYPE_CHECKING:
    from wrench_tools.commissioning.arm import identify
    from wrench_tools.commissioning.cell import commission
    from wrench_tools.commissioning.sensor import calibrate, diagnose
    from wrench_tools.offline.processing import process
    from wrench_tools.pipeline.pipeline import Pipeline
    from wrench_tools.plans import plan_excitation, plan_tour
    from wrench_tools.recordings.recording import read_recording
    from wrench_tools.robot.robot import Robot
    from wrench_tools.rod.rod import Rod
    from wrench_tools.spatial.convention import Convention
    from wrench_tools.spatial.payload import Payload
    from wrench_tools.spatial.pose import Pose
    from wrench_tools.spatial.power_check import check_power
    from wrench_tools.spatial.vectors import Twist, Wrench
    from wrench_tools.stages.base.filter import Filter

__all__ = [
    "Convention",
    "Filter",
    "Payload",
    "Pipeline",
    "Pose",
    "Robot",
    "Rod",
    "Twist",
    "Wrench",
    "WrenchToolsError",
    "calibrate",
    "check_power",
    "commission",
    "diagnose",
    "identify",
    "plan_excitation",
    "plan_tour",
    "process",
    "read_recording",
]

# Loaded on first use: a node on tf2 never pays for Pinocchio.
_MODULES = {
    "Convention": "spatial.convention",
    "Filter": "stages.base.filter",
    "Payload": "spatial.payload",
    "Pipeline": "pipeline.pipeline",
    "Pose": "spatial.pose",
    "Robot": "robot.robot",
    "Rod": "rod.rod",
    "Twist": "spatial.vectors",
    "Wrench": "spatial.vectors",
    "calibrate": "commissioning.sensor",
    "check_power": "spatial.power_check",
    "commission": "commissioning.cell",
    "diagnose": "commissioning.sensor",
    "identify": "commissioning.arm",
    "plan_excitation": "plans",
    "plan_tour": "plans",
    "process": "offline.processing",
    "read_recording": "recordings.recording",
}


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
