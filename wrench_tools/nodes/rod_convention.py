"""What a rod's predicted wrench must declare, so that statics counts the rod's weight once.

The wrench holds the rod's weight and no other. Statics takes the URDF's masses from `acts_on` on
out of a wrench whose weight is `included`: that is right only where they stand for the rod.
"""

from wrench_tools.frames.lineage import lineage
from wrench_tools.robot.urdf import Description
from wrench_tools.spatial.convention import Convention

_SAME_MASS = 0.1


def rod_convention(
    frame: str, link: str, robot: Description | None, rod_mass: float, mount_mass: str
) -> tuple[Convention, str]:
    """Return the convention, and a doubt if its weight is a guess."""
    is_the_rod = mount_mass == "rod" or (mount_mass == "auto" and robot is None)
    doubt = ""
    if mount_mass == "auto" and robot and link in robot.links:
        parents = {child: joint.parent for child, joint in robot.joint_above.items()}
        mass = sum(
            each.mass for name, each in robot.links.items() if link in lineage(parents, name)
        )
        is_the_rod = not mass or abs(mass / rod_mass - 1) < _SAME_MASS
        if not is_the_rod:
            doubt = (
                f"the URDF has {mass:.3g} kg from {link!r} on, and the rod has {rod_mass:.3g} kg, "
                "so that is taken for another part. Set mount_mass to 'other' if it is, or to 'rod'"
            )
    weight = "included" if is_the_rod else "removed"
    assumed = ("weight",) if doubt else ()
    return Convention(frame, frame, frame, weight=weight, assumed=assumed), doubt
