"""`plan tour` and `plan excitation`. A result has the verb's JSON keys as attributes."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from shlex import quote
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from wrench_tools import files
from wrench_tools.errors import WrenchToolsError, listed
from wrench_tools.plots import figures
from wrench_tools.robot.planning import excitation, tour
from wrench_tools.robot.planning.chain import Chain, Ranges
from wrench_tools.robot.planning.scene import Scene
from wrench_tools.robot.planning.shapes import read_shapes
from wrench_tools.robot.planning.trajectory import Trajectory
from wrench_tools.robot.tree import tree_of
from wrench_tools.robot.urdf import parse, read_text
from wrench_tools.spatial.arrays import checked

CONTROLLER, SPEED, ROUNDS = "/joint_trajectory_controller", 0.25, 4000
_ACTION = "control_msgs/action/FollowJointTrajectory"


@dataclass(frozen=True)
class Plan:
    """`joints` has each joint's start, least and most position, and its highest speed."""

    seconds: float
    joints: dict[str, dict[str, float]]
    unknown: list[str]
    command: str
    uncertainty: float | None = None  # of a tour, over the ideal one
    condition_number: float | None = None  # of an excitation


def plan_tour(urdf: str | Path, **flags: Any) -> Plan:
    """Plan rests and swings that show a sensor's convention and tool. `urdf` is a file or text."""
    plan, uncertainty = _plan(tour.plan, urdf, **flags)
    return replace(plan, uncertainty=uncertainty)


def plan_excitation(urdf: str | Path, *, rounds: int = ROUNDS, **flags: Any) -> Plan:
    """Plan a motion for `identify`. `urdf` is a file or text."""
    plan, condition_number = _plan(lambda scene: excitation.plan(scene, rounds), urdf, **flags)
    return replace(plan, condition_number=condition_number)


def _plan(
    search: Callable[[Scene], tuple[Trajectory, float]],
    urdf: str | Path,
    *,
    frame: str,
    joints: Mapping[str, float],
    tool: ArrayLike | None = None,
    output: str | Path | None = None,
    floor: float = 0.0,
    box: ArrayLike | None = None,
    range: Ranges | None = None,
    speed: float = SPEED,
    gravity: ArrayLike | None = None,
    xacro_args: Mapping[str, str] | None = None,
    controller: str = CONTROLLER,
    plot: str | Path | None = None,
    force: bool = False,
) -> tuple[Plan, float]:
    size = checked("--tool", () if tool is None else tool)
    if size.shape != (2,) or not 0 < size.min() <= size.max() < 3:
        raise WrenchToolsError("give the tool's size as --tool RADIUS LENGTH, in m and above 0")
    if not 0.01 <= files.number("--speed", speed) <= 1:
        raise WrenchToolsError(f"--speed is {speed}; it is a share of the limits, from 0.01 to 1")
    is_text = str(urdf).lstrip().startswith("<")
    file = Path("robot_description" if is_text else urdf).expanduser()
    for path, kind, other in ((output, files.GOAL, None), (plot, files.PNG, output)):
        if path:
            files.check_output(path, [file, other], kind, force=force)
    with files.naming(file):
        text = str(urdf) if is_text else read_text(file, xacro_args)
        tree = tree_of(parse(text), gravity, None)
        shapes = read_shapes(tree, text, file)
    if not tree.model.gravity.linear.any():
        raise WrenchToolsError("--gravity is zero. Give it in the root link's axes")
    chain = Chain(tree, frame, joints, range or {}, float(speed))
    boxes = np.zeros((0, 6)) if box is None else checked("--box", box, 6)
    scene = Scene(chain, shapes, size, files.number("--floor", floor), boxes.reshape(-1, 2, 3))
    if obstacle := scene.obstacle(chain.start[None]):
        raise WrenchToolsError(
            f"the start is in collision, or too near it: {obstacle}. Move the arm clear, or correct "
            "--tool, --floor or --box. A mesh counts as its convex hull"
        )

    trajectory, quality = search(scene)
    goal, (times, q, v) = trajectory.checked_goal(scene), trajectory.sampled(0.02)
    contents = {}
    if plot:
        poses = (
            tree.placement(each, tree.frame(tree.root), chain.frame) for each in chain.whole(q)
        )
        tip = np.array([pose.act(np.array([0, 0, size[1]])) for pose in poses])
        contents[plot] = figures.plan(times, chain.names, q, tip, scene.floor, scene.boxes)
    if output:
        contents[output] = goal.encode()
    for path, content in contents.items():
        with files.replacing(path) as new:
            new.write_bytes(content)

    unknown = [
        f"what else is in the cell: it knows the URDF, the floor at z = {scene.floor:g} m, and "
        f"{len(scene.boxes)} of --box",
        "cables and hoses" + (", but for --range" if range else ": --range limits a joint"),
    ]
    if gravity is None:
        unknown.append(f"whether {tree.root!r} is upright: if it is not, give --gravity")
    if chain.assumed:
        unknown.append(f"where {listed(chain.assumed)} stand: the tool's cylinder must hold them")
    columns = np.column_stack([chain.start, q.min(axis=0), q.max(axis=0), abs(v).max(axis=0)])
    keys = "start", "least", "most", "speed"
    rows = [dict(zip(keys, row, strict=True)) for row in columns.tolist()]
    action = quote(f"/{controller.strip('/')}/follow_joint_trajectory")
    cat = f"cat {quote(str(Path(output or '').expanduser().absolute()))}"
    command = f'ros2 action send_goal {action} {_ACTION} "$({cat})"' if output else ""
    return Plan(times[-1], dict(zip(chain.names, rows, strict=True)), unknown, command), quality
