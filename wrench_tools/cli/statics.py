"""`statics`: what the joints carry at rest."""

import argparse
from math import isfinite

from wrench_tools.cli.common import Result, joint_values, table
from wrench_tools.cli.robot_arguments import (
    add_contact,
    add_robot,
    contact_of,
    effort_units,
    robot_of,
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_robot(parser)
    add_contact(parser)


def run(arguments: argparse.Namespace) -> Result:
    robot, contact = robot_of(arguments), contact_of(arguments)
    q, link = joint_values("--joints", arguments.joints), arguments.frame or robot.root
    gravity = robot.gravity_torques(q)
    external = robot.external_torques(q, contact, link, axes=arguments.axes)
    holding = gravity - external
    shares = [
        f"{abs(torque) / limit:.0%} of {limit:g}" if isfinite(limit) else ""
        for torque, limit in zip(holding, robot.effort_limits, strict=True)
    ]
    rows = zip(robot.joints, gravity, external, holding, effort_units(robot), shares, strict=True)
    data = {
        "joints": list(robot.joints),
        "gravity": gravity.tolist(),
        "external": external.tolist(),
        "holding": holding.tolist(),
    }
    return Result(data, table([("joint", "gravity", "external", "holding", "", "limit"), *rows]))
