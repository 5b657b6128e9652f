"""`statics`: what the joints carry at rest."""

import argparse
import sys
from math import isfinite

from wrench_tools.cli.common import Result, add_vector, table
from wrench_tools.cli.robot_arguments import add_robot, effort_units, load_case, robot_of
from wrench_tools.errors import WrenchToolsError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_robot(parser)
    add_vector(parser, "--largest-force", "find LINK's largest force in this direction")


def run(arguments: argparse.Namespace) -> Result:
    robot = robot_of(arguments)
    q, contact, link = load_case(arguments, robot)
    external = robot.external_torques(q, contact, link, axes=arguments.axes)
    if robot.missing_masses and arguments.frame and not arguments.largest_force:
        print(f"warning: {robot.missing_masses}", file=sys.stderr)
        known = {"joints": list(robot.joints), "external": external.tolist()}
        lines = zip(robot.joints, external, effort_units(robot), strict=True)
        text = table([("joint", "external"), *lines])
        return Result({**known, "gravity": None, "holding": None}, text)
    gravity = robot.gravity_torques(q)
    holding = gravity - external
    shares = [
        f"{abs(torque) / limit:.0%} of {limit:g}" if isfinite(limit) else ""
        for torque, limit in zip(holding, robot.effort_limits, strict=True)
    ]
    rows = zip(robot.joints, gravity, external, holding, effort_units(robot), shares, strict=True)
    data: dict[str, object] = {
        "joints": list(robot.joints),
        "gravity": gravity.tolist(),
        "external": external.tolist(),
        "holding": holding.tolist(),
    }
    text = table([("joint", "gravity", "external", "holding", "", "limit"), *rows])
    if arguments.largest_force:
        if not arguments.frame:
            raise WrenchToolsError("--largest-force needs --frame, the link that exerts it")
        if contact.as_vector("force_torque").any():
            raise WrenchToolsError("--largest-force is for an arm with no other contact")
        force, joint = robot.largest_force(q, link, arguments.largest_force, axes=arguments.axes)
        data["largest_force"] = {"force": force if joint else None, "joint": joint}
        most = f"The robot can exert {force:.2f} N that way, until {joint!r} reaches its limit."
        text += f"\n\n{most if joint else 'No joint with an effort limit bears a force that way.'}"
    return Result(data, text)
