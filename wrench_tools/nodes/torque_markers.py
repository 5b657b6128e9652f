"""The joint torques in rviz. A mimic joint has no arrow: its torque counts for its leader."""

from collections.abc import Iterator
from math import copysign, inf, sqrt

import numpy as np
from visualization_msgs.msg import Marker

from wrench_tools.nodes.markers import marker
from wrench_tools.robot.urdf import Description, Joint
from wrench_tools.spatial.arrays import Array
from wrench_tools.stages.base.results import TorqueResult

# The colour, and the radius in m at a limit of 1 N·m. A drive's volume grows like its limit.
STYLES = {"holding": ((0.3, 0.6, 1.0, 1.0), 0.034), "external": ((1.0, 0.4, 0.9, 1.0), 0.027)}
_RED = (0.9, 0.2, 0.2, 1.0)
_LEAST_SHARE = 0.01  # of the limit: below it, noise would turn the arrow back and forth
_LIMIT_A_KG = 5.0  # N·m or N, if the URDF has no limit: the robot's weight on a lever of 0.5 m


def arrows(
    result: TorqueResult, robot: Description, prefix: str, warning: float
) -> Iterator[Marker]:
    """Yield a line and two heads for each loaded joint. One head is often inside a link."""
    torques = dict(zip(result.joints, result.torques.tolist(), strict=True))
    color, unit_radius = STYLES[result.name]
    assumed = _LIMIT_A_KG * max(sum(link.mass for link in robot.links.values()), 1.0)
    for link, joint in robot.joint_above.items():
        torque = torques.get(joint.name, 0.0)
        limit = joint.effort if joint.effort < inf else assumed
        if abs(torque) / limit >= _LEAST_SHARE:
            size = sqrt(min(abs(torque) / limit, 1))  # the root keeps small loads visible
            radius = unit_radius * limit ** (1 / 3)
            path = radius * _path(joint, copysign(size, torque))
            width, frame = radius * size / 6, prefix + link
            rgba = _RED if abs(torque) / joint.effort > warning else color
            yield marker(joint.name, Marker.LINE_STRIP, frame, path[:-3], (width, 0.0, 0.0), rgba)
            cone = width, 4 * width, radius  # longer than the arrow, so that no shaft is left
            for tip in (10, 20):
                head = marker(joint.name, Marker.ARROW, frame, path[[tip - 3, tip]], cone, rgba)
                head.id = tip
                yield head


def _path(joint: Joint, size: float) -> Array:
    """Return points at the distance 1 from the axis. `size` goes from -1 to 1."""
    axis = np.array(joint.axis)
    out = np.cross(axis, np.eye(3)[np.argmin(abs(axis))])
    out /= np.linalg.norm(out)
    along = np.linspace(0, copysign(1.5, size) + 4 * size, 21)[:, None]
    around = np.cos(along) * out + np.sin(along) * np.cross(axis, out)
    return np.asarray(out + along * axis / 2 if joint.kind == "prismatic" else around)
