"""The URDF's collision shapes, as Pinocchio's geometry objects. A mesh counts as its hull."""

from itertools import product
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element

import numpy as np

from wrench_tools.errors import WrenchToolsError, import_optional, listed
from wrench_tools.robot import urdf
from wrench_tools.robot.planning.chain import Chain
from wrench_tools.robot.tree import pin
from wrench_tools.robot.xacro_files import find_package
from wrench_tools.spatial.arrays import Array

coal: Any = import_optional("coal", "pip install pin, or rosdep install")
_SIZES = {"box": ["size"], "cylinder": ["radius", "length"], "sphere": ["radius"]}


def read_shapes(chain: Chain, text: str | bytes, file: Path) -> list[Any]:
    """A body needs a shape if it can be seen, or if its next joint is over 5 cm away."""
    model, shapes = chain.tree.model, []
    steps = zip(model.parents, model.jointPlacements, strict=True)
    solid = {body for body, step in steps if body and np.linalg.norm(step.translation) > 0.05}
    for link in urdf._xml(text).findall("link"):
        frame = model.frames[chain.tree.frame(link.get("name", ""))]
        if link.findall("visual") and model.names[frame.parentJoint] not in chain.fingers:
            solid.add(frame.parentJoint)
        for each in link.findall("collision"):
            each.set("name", frame.name)  # for the messages
            xyz, rpy = (urdf._numbers(each, "origin", part, "0 0 0") for part in ("xyz", "rpy"))
            placement = frame.placement * pin.SE3(pin.rpy.rpyToMatrix(*rpy), np.array(xyz))
            name, geometry = repr(frame.name), _geometry(each, file)
            shapes.append(pin.GeometryObject(name, frame.parentJoint, placement, geometry))
    bare = solid - {shape.parentJoint for shape in shapes} if shapes else range(model.njoints)
    if links := [f.name for f in model.frames if f.type == pin.BODY and f.parentJoint in bare]:
        raise WrenchToolsError(f"no plan can be checked without a <collision> for {listed(links)}")
    return shapes


def _geometry(collision: Element, file: Path) -> Any:
    for kind, names in _SIZES.items():
        if collision.find(path := f"geometry/{kind}") is not None:
            sizes = [abs(size) for name in names for size in urdf._numbers(collision, path, name)]
            return getattr(coal, kind.title())(*sizes)
    name = urdf._attribute(collision, "geometry/mesh", "filename")
    scale = urdf._numbers(collision, "geometry/mesh", "scale", "1 1 1")
    mesh = file.parent / name.removeprefix("file://")
    if name.startswith("package://"):
        package, _, path = name.removeprefix("package://").partition("/")
        mesh = (find_package(package, file) or mesh) / path
    if not mesh.is_file():
        raise WrenchToolsError(
            f"the mesh {name!r} cannot be found. Source its workspace, or set ROS_PACKAGE_PATH"
        )
    try:
        return hull(coal.MeshLoader().load(str(mesh)).vertices() * scale)
    except (ValueError, RuntimeError) as error:
        raise WrenchToolsError(f"the mesh {name!r} is flat, or cannot be read") from error


def hull(points: Array) -> Any:
    vertices = coal.StdVec_Vec3s()
    vertices.extend(list(points))
    return coal.Convex.convexHull(vertices, False, None)


def corners(shape: Any) -> Array:
    """Return points whose hull holds the shape, in its joint's frame."""
    geometry = shape.geometry
    geometry.computeLocalAABB()
    box = zip(geometry.aabb_local.min_, geometry.aabb_local.max_, strict=True)
    points = geometry.points() if hasattr(geometry, "points") else np.array(list(product(*box)))
    return points @ shape.placement.rotation.T + shape.placement.translation
