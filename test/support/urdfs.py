"""URDFs for the tests, from a few lines each."""

from math import pi

import numpy as np
from scipy.spatial.transform import Rotation


def words(numbers):
    return " ".join(repr(float(number)) for number in numbers)


def link(name, mass=None, com=(0, 0, 0), inertia=(0, 0, 0, 0, 0, 0), rpy=(0, 0, 0)):
    if mass is None:
        return f'<link name="{name}"/>'
    names = ("ixx", "iyy", "izz", "ixy", "ixz", "iyz")
    tensor = " ".join(
        f'{key}="{float(value)!r}"' for key, value in zip(names, inertia, strict=True)
    )
    return (
        f'<link name="{name}"><inertial><origin xyz="{words(com)}" rpy="{words(rpy)}"/>'
        f'<mass value="{mass}"/><inertia {tensor}/></inertial></link>'
    )


def joint(
    name, kind, parent, child, xyz=(0, 0, 0), rpy=(0, 0, 0), axis=(0, 0, 1), effort=100, more=""
):
    limit = f'<limit lower="-9" upper="9" effort="{effort}" velocity="9"/>'
    return (
        f'<joint name="{name}" type="{kind}"><parent link="{parent}"/><child link="{child}"/>'
        f'<origin xyz="{words(xyz)}" rpy="{words(rpy)}"/><axis xyz="{words(axis)}"/>'
        f"{limit if kind in ('revolute', 'prismatic') else ''}{more}</joint>"
    )


def mimic(leader, multiplier=1, offset=0):
    return f'<mimic joint="{leader}" multiplier="{multiplier}" offset="{offset}"/>'


def robot(*parts, name="bench"):
    return f'<robot name="{name}">{"".join(parts)}</robot>'


def turntable(kind="revolute"):
    """One z joint; the flange at (0.5, 0, 0.3); the tcp 0.2 above it, with a yaw of 90°."""
    return robot(
        link("base"), link("arm", 1, (0.5, 0, 0)), link("flange"), link("tcp"),
        joint("turn", kind, "base", "arm"),
        joint("to_flange", "fixed", "arm", "flange", (0.5, 0, 0.3)),
        joint("to_tcp", "fixed", "flange", "tcp", (0, 0, 0.2), (0, 0, pi / 2)),
    )  # fmt: skip


def seesaw(*more, effort=100):
    """One y joint, and a 1 kg tool at x = 0.5."""
    return robot(
        link("base"), link("arm"), link("tool", 1),
        joint("tilt", "revolute", "base", "arm", axis=(0, 1, 0), effort=effort),
        joint("to_tool", "fixed", "arm", "tool", (0.5, 0, 0)),
        *more,
    )  # fmt: skip


def gripper():
    """The seesaw with two 0.1 kg fingers that slide apart along x; the right one follows."""
    follows = mimic("grip", -2, 0.01)
    return seesaw(
        link("left", 0.1), link("right", 0.1),
        joint("a_follower", "prismatic", "tool", "right", axis=(1, 0, 0), more=follows),
        joint("grip", "prismatic", "tool", "left", axis=(1, 0, 0)),
    )  # fmt: skip


def two_links():
    """Planar, with point masses of 1 kg at the ends of two 1 m links."""
    return robot(
        link("base"), link("upper", 1, (1, 0, 0)), link("fore", 1, (1, 0, 0)), link("hand"),
        joint("shoulder", "revolute", "base", "upper"),
        joint("elbow", "continuous", "upper", "fore", (1, 0, 0)),
        joint("to_hand", "fixed", "fore", "hand", (1, 0, 0)),
    )  # fmt: skip


def panda():
    """The Panda's kinematics, from Franka's table of Denavit–Hartenberg parameters."""
    a = (0, 0, 0, 0.0825, -0.0825, 0, 0.088)
    d = (0.333, 0, 0.316, 0, 0.384, 0, 0)
    alpha = np.array([0, -1, 1, 1, -1, 1, 1]) * pi / 2
    parts = [link("panda_link0")]
    for k in range(7):
        xyz = (a[k], -d[k] * np.sin(alpha[k]), d[k] * np.cos(alpha[k]))
        names = f"panda_link{k}", f"panda_link{k + 1}"
        parts.append(link(names[1], 2, (0, 0.02, -0.05), (0.02, 0.02, 0.01, 0, 0, 0)))
        parts.append(joint(f"panda_joint{k + 1}", "revolute", *names, xyz, (alpha[k], 0, 0)))
    return robot(
        *parts, link("panda_link8"), link("panda_hand", 0.73), link("panda_hand_tcp"),
        joint("flange", "fixed", "panda_link7", "panda_link8", (0, 0, 0.107)),
        joint("hand", "fixed", "panda_link8", "panda_hand", rpy=(0, 0, -pi / 4)),
        joint("tcp", "fixed", "panda_hand", "panda_hand_tcp", (0, 0, 0.1034)),
        name="panda",
    )  # fmt: skip


def random_tree(rng, size, kinds=("revolute", "continuous", "prismatic", "fixed"), chain=False):
    """Links l0, l1, … and joints j1, j2, …, of which the first always moves."""
    parts = [link("l0")]
    for k in range(1, size + 1):
        kind = "revolute" if k == 1 else rng.choice(kinds)
        parent = f"l{k - 1 if chain else rng.integers(k)}"
        a, b, c = rng.uniform(0.005, 0.05, 3)
        moments = (b + c, a + c, a + b, 0, 0, 0)
        xyz, com = rng.uniform(-0.3, 0.3, (2, 3))
        rpy, turned = rng.uniform(-1.5, 1.5, (2, 3))
        axis = Rotation.from_rotvec(rng.normal(size=3)).as_matrix()[0]
        parts.append(link(f"l{k}", float(rng.uniform(0.2, 3)), com, moments, turned))
        parts.append(joint(f"j{k}", kind, parent, f"l{k}", xyz, rpy, axis))
    return robot(*parts)
