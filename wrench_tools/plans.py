"""`plan tour` and `plan excitation`. A result has the verb's JSON keys as attributes."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from shlex import quote

import numpy as np
from numpy.typing import ArrayLike

from wrench_tools import files
from wrench_tools.errors import WrenchToolsError
from wrench_tools.plots import figures
from wrench_tools.robot.planning import excitation, tour
from wrench_tools.robot.planning.chain import Chain, Ranges
from wrench_tools.robot.planning.scene import Scene
from wrench_tools.robot.planning.shapes import read_shapes
from wrench_tools.robot.tree import tree_of
from wrench_tools.robot.urdf import parse, read_text
from wrench_tools.spatial.arrays import checked


@dataclass(frozen=True)
class Plan:
    seconds: float
    quality: dict[str, float]
    ranges: dict[str, list[float]]
    unknown: list[str]
    command: str


def plan(
    task: str,
    urdf: str | Path,
    *,
    frame: str,
    joints: dict[str, float],
    tool: ArrayLike = (),
    output: str | Path | None = None,
    floor: float = 0.0,
    box: ArrayLike | None = None,
    range: Ranges | None = None,
    speed: float = 0.25,
    gravity: ArrayLike | None = None,
    xacro_args: dict[str, str] | None = None,
    controller: str = "joint_trajectory_controller",
    plot: str | Path | None = None,
    force: bool = False,
) -> Plan:
    """`urdf` is a file, or the text of one."""
    size, floor = checked("--tool", tool), files.number("--floor", floor)
    boxes = np.zeros((0, 2, 3)) if box is None else checked("--box", box, 6).reshape(-1, 2, 3)
    if size.shape != (2,) or not 0 < size.min() <= size.max() < 3:
        raise WrenchToolsError("give the tool's size as --tool RADIUS LENGTH, in m and above 0")
    if not 0.01 <= (speed := files.number("--speed", speed)) <= 1:
        raise WrenchToolsError(f"--speed is {speed}; it is a share of the limits, from 0.01 to 1")
    is_text = str(urdf).lstrip().startswith("<")
    file = files.expanded("robot_description" if is_text else urdf)
    for path, kind, other in ((output, files.GOAL, None), (plot, files.PNG, output)):
        if path:
            files.check_output(path, [file, other], kind, force=force)
    with files.naming(file):
        text = str(urdf) if is_text else read_text(file, xacro_args)
        chain = Chain(tree_of(parse(text), gravity, None), frame, joints, range or {}, speed)
        scene = Scene(chain, read_shapes(chain, text, file), size, floor, boxes)
    if not chain.tree.model.gravity.linear.any():
        raise WrenchToolsError("--gravity is zero. Give it in the root link's axes")
    if chain.faces_the_arm():
        advice = "In --frame, name a link whose +z runs along the tool, such as tool0"
        raise WrenchToolsError(f"the +z of {frame!r} does not point away from the arm. {advice}")
    place = chain.poses(chain.start[None])[0, :3, 3]
    gaps = place - place.clip(boxes.min(axis=1), boxes.max(axis=1))
    if max(place[2] - floor, abs(gaps).max(initial=0)) > 20:
        raise WrenchToolsError("the floor or a box is over 20 m away. Give --floor and --box in m")
    if obstacle := scene.obstacle(chain.start[None]):
        advice = "Move the arm clear, or correct --tool, --floor or --box"
        raise WrenchToolsError(f"the start is in collision: {obstacle}. {advice}")

    trajectory, quality = tour.plan(scene) if task == "tour" else excitation.plan(scene)
    goal, times, q = trajectory.checked()
    if plot:
        tip = chain.poses(q)[:, :3] @ [0, 0, size[1], 1]
        with files.replacing(plot) as new:
            new.write_bytes(figures.plan(times, chain.names, q, tip, floor, boxes))
    command = ""
    if output:
        with files.replacing(output) as new:
            new.write_text(goal)
        action = quote(f"/{controller.strip('/')}/follow_joint_trajectory")
        command = f"ros2 action send_goal {action} control_msgs/action/FollowJointTrajectory "
        command += f'"$(cat {quote(str(files.expanded(output).absolute()))})"'
    unknown = [f"anything but the URDF, the floor at z = {floor:g} m and each --box"]
    unknown.append("cables and hoses: --range limits a joint")
    if gravity is None:
        unknown.append(f"whether {chain.tree.root!r} is upright: if it is not, give --gravity")
    if chain.fingers:
        unknown.append("whether the fingers move: the tool's cylinder must hold them")
    ranges = {name: [min(x), max(x)] for name, x in zip(chain.names, q.T.tolist(), strict=True)}
    return Plan(float(times[-1]), quality, ranges, unknown, command)


plan_tour, plan_excitation = partial(plan, "tour"), partial(plan, "excitation")
