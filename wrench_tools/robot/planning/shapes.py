"""The URDF's collision shapes, for coal. A mesh counts as its convex hull."""

from contextlib import suppress
from itertools import product
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element

import numpy as np
from scipy.spatial import ConvexHull

from wrench_tools.errors import WrenchToolsError, import_optional, listed
from wrench_tools.robot import urdf
from wrench_tools.robot.tree import Tree, pin
from wrench_tools.robot.xacro_files import find_package
from wrench_tools.spatial.arrays import Array

coal: Any = import_optional("coal", "pip install pin, or rosdep install")
_SIZES = {"box": ["size"], "cylinder": ["radius", "length"], "sphere": ["radius"]}
_SHORT = 0.05  # m: a link between two joints this near needs no shape


def read_shapes(tree: Tree, text: str | bytes, file: Path) -> list[Any]:
    """Return Pinocchio's geometry objects, each with the name of its link."""
    model, shapes, links = tree.model, [], urdf._xml(text).findall("link")
    frames = [model.frames[tree.frame(link.get("name", ""))] for link in links]
    for link, frame in zip(links, frames, strict=True):
        for each in link.findall("collision"):
            each.set("name", frame.name)  # for the messages
            xyz, rpy = (urdf._numbers(each, "origin", part, "0 0 0") for part in ("xyz", "rpy"))
            placement = frame.placement * pin.SE3(pin.rpy.rpyToMatrix(*rpy), np.array(xyz))
            name, geometry = repr(frame.name), _geometry(each, file)
            shapes.append(pin.GeometryObject(name, frame.parentJoint, placement, geometry))
    # A body needs a shape if it can be seen, or if it spans the way to the next joint.
    steps = zip(model.parents, model.jointPlacements, strict=True)
    solid = {body for body, step in steps if body and np.linalg.norm(step.translation) > _SHORT}
    solid |= {
        f.parentJoint for f, link in zip(frames, links, strict=True) if link.findall("visual")
    }
    covered = {shape.parentJoint for shape in shapes}
    if bare := [f.name for f in frames if not shapes or f.parentJoint in solid - covered]:
        raise WrenchToolsError(
            f"the URDF has no collision shape for {listed(bare)}, so no plan can be checked. Give "
            "each link a <collision>"
        )
    return shapes


def _geometry(collision: Element, file: Path) -> Any:
    for kind, names in _SIZES.items():
        if collision.find(path := f"geometry/{kind}") is not None:
            sizes = [abs(size) for name in names for size in urdf._numbers(collision, path, name)]
            return getattr(coal, kind.title())(*sizes)
    name = urdf._attribute(collision, "geometry/mesh", "filename")
    scale = urdf._numbers(collision, "geometry/mesh", "scale", "1 1 1")
    if not (mesh := _mesh_file(name, file)) or not mesh.is_file():
        raise WrenchToolsError(
            f"the mesh {name!r} of {collision.get('name')!r} cannot be found. Source the workspace "
            "that has it, or set ROS_PACKAGE_PATH to the folder that holds its package"
        )
    try:
        return _hull(coal.MeshLoader().load(str(mesh)).vertices() * scale)
    except (ValueError, RuntimeError) as error:
        raise WrenchToolsError(f"the mesh {name!r} is flat, or cannot be read") from error


def _mesh_file(name: str, file: Path) -> Path | None:
    if not name.startswith("package://"):
        return file.parent / name.removeprefix("file://")
    package, _, path = name.removeprefix("package://").partition("/")
    with suppress(ImportError, LookupError, OSError, ValueError):
        from ament_index_python import get_package_share_directory

        return Path(get_package_share_directory(package), path)
    folder = find_package(package, file)
    return folder / path if folder else None


def _hull(points: Array) -> Any:
    vertices = coal.StdVec_Vec3s()
    vertices.extend(list(points[ConvexHull(points).vertices]))
    return coal.Convex.convexHull(vertices, False, None)


def corners(shape: Any) -> Array:
    """Return points whose hull holds the shape, in its joint's frame."""
    geometry = shape.geometry
    geometry.computeLocalAABB()
    box = zip(geometry.aabb_local.min_, geometry.aabb_local.max_, strict=True)
    points = geometry.points() if hasattr(geometry, "points") else np.array(list(product(*box)))
    return points @ shape.placement.rotation.T + shape.placement.translation


def far_part(shape: Any, joint: Array, distance: float) -> Any:
    """Return what is left of a shape if its end at a joint is cut off, or None."""
    points = corners(shape)
    away = (points.min(axis=0) + points.max(axis=0)) / 2 - joint
    heights = (points - joint) @ away / (np.linalg.norm(away) + 1e-9) - distance
    if heights.max() < 0.001:
        return None
    triangles = ConvexHull(points).simplices
    edges = np.stack([triangles, np.roll(triangles, 1, axis=1)], axis=-1).reshape(-1, 2)
    a, b = edges[heights[edges].prod(axis=1) < 0].T
    cut = points[a] + (points[b] - points[a]) * (heights[a] / (heights[a] - heights[b]))[:, None]
    part = _hull(np.vstack([points[heights >= 0], cut]))
    return pin.GeometryObject(shape.name, shape.parentJoint, pin.SE3.Identity(), part)
