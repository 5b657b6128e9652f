"""`Pose` and `Wrench` as plain tuples: the arithmetic of the pipeline.

For one sample, plain floats are faster than NumPy.
"""

from collections.abc import Sequence
from math import atan2, hypot, sqrt, tan
from typing import TypeAlias

FlatPose: TypeAlias = Sequence[float]  # the rotation's nine numbers by rows, then the position
Six: TypeAlias = Sequence[float]  # force, then torque
Three: TypeAlias = Sequence[float]

LARGEST = 1e30  # `abs(x) < LARGEST` refuses NaN, and whatever could overflow further on
IDENTITY: FlatPose = (1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0)


def rotation_of(x: float, y: float, z: float, w: float) -> tuple[float, ...]:
    """Return the nine numbers of a quaternion's rotation, whatever the quaternion's length."""
    s = 2.0 / (x * x + y * y + z * z + w * w)
    return (
        1.0 - s * (y * y + z * z), s * (x * y - z * w), s * (x * z + y * w),
        s * (x * y + z * w), 1.0 - s * (x * x + z * z), s * (y * z - x * w),
        s * (x * z - y * w), s * (y * z + x * w), 1.0 - s * (x * x + y * y),
    )  # fmt: skip


def quaternion_of(pose: FlatPose) -> tuple[float, ...]:
    """Return the rotation as x, y, z, w."""
    a, b, c, d, e, f, g, h, i = pose[:9]
    # Each row is the quaternion times four of its own components; the largest loses no digits.
    rows = (
        (1 + a - e - i, b + d, c + g, h - f),
        (b + d, 1 - a + e - i, f + h, c - g),
        (c + g, f + h, 1 - a - e + i, d - b),
        (h - f, c - g, d - b, 1 + a + e + i),
    )
    best = max(range(4), key=lambda k: rows[k][k])
    length = 2 * sqrt(rows[best][best])
    return tuple(value / length for value in rows[best])


def turn(a_T_b: FlatPose, x: float, y: float, z: float) -> tuple[float, float, float]:
    """Return a free vector's components in a."""
    a, b, c, d, e, f, g, h, i, _, _, _ = a_T_b
    return a * x + b * y + c * z, d * x + e * y + f * z, g * x + h * y + i * z


def compose(a_T_b: FlatPose, b_T_c: FlatPose) -> FlatPose:
    """Return `a_T_c`."""
    a, b, c, d, e, f, g, h, i, px, py, pz = a_T_b
    j, k, m, n, o, p, q, r, s, x, y, z = b_T_c
    return (
        a * j + b * n + c * q, a * k + b * o + c * r, a * m + b * p + c * s,
        d * j + e * n + f * q, d * k + e * o + f * r, d * m + e * p + f * s,
        g * j + h * n + i * q, g * k + h * o + i * r, g * m + h * p + i * s,
        a * x + b * y + c * z + px, d * x + e * y + f * z + py, g * x + h * y + i * z + pz,
    )  # fmt: skip


def rotate(a_T_b: FlatPose, wrench_in_b: Six) -> Six:
    """Change the axes only."""
    fx, fy, fz, nx, ny, nz = wrench_in_b
    return turn(a_T_b, fx, fy, fz) + turn(a_T_b, nx, ny, nz)


def transform(a_T_b: FlatPose, wrench_in_b: Six) -> Six:
    """Change the axes and the point."""
    a, b, c, d, e, f, g, h, i, px, py, pz = a_T_b
    x, y, z, nx, ny, nz = wrench_in_b
    fx, fy, fz = a * x + b * y + c * z, d * x + e * y + f * z, g * x + h * y + i * z
    return (
        fx, fy, fz,
        a * nx + b * ny + c * nz + py * fz - pz * fy,
        d * nx + e * ny + f * nz + pz * fx - px * fz,
        g * nx + h * ny + i * nz + px * fy - py * fx,
    )  # fmt: skip


def scale(wrench: Six, force: float, torque: float) -> Six:
    """Multiply the force and the torque by a factor each."""
    fx, fy, fz, nx, ny, nz = wrench
    return fx * force, fy * force, fz * force, nx * torque, ny * torque, nz * torque


def shorten(wrench: Six, force: float, torque: float) -> Six:
    """Take so much off the lengths of the force and of the torque, but not past zero."""
    fx, fy, fz, nx, ny, nz = wrench
    f, n = hypot(fx, fy, fz), hypot(nx, ny, nz)
    return scale(wrench, 1 - force / f if f > force else 0.0, 1 - torque / n if n > torque else 0.0)


def inverse(a_T_b: FlatPose) -> FlatPose:
    """Return `b_T_a`."""
    a, b, c, d, e, f, g, h, i, x, y, z = a_T_b
    return (
        a, d, g, b, e, h, c, f, i,
        -(a * x + d * y + g * z), -(b * x + e * y + h * z), -(c * x + f * y + i * z),
    )  # fmt: skip


def add(wrench: Six, other: Six) -> Six:
    a, b, c, d, e, f = wrench
    g, h, i, j, k, m = other
    return a + g, b + h, c + i, d + j, e + k, f + m


def subtract(wrench: Six, other: Six) -> Six:
    a, b, c, d, e, f = wrench
    g, h, i, j, k, m = other
    return a - g, b - h, c - i, d - j, e - k, f - m


def cross(left: Three, right: Three) -> Three:
    (a, b, c), (x, y, z) = left, right
    return b * z - c * y, c * x - a * z, a * y - b * x


def motion(before: FlatPose, now: FlatPose, after: FlatPose, step: float) -> tuple[Three, ...]:
    """Return a frame's ω, its α and its origin's acceleration, all in its own axes.

    They are central differences of three poses in a frame at rest, `step` seconds apart.
    """
    here_T_rest = inverse(now)
    past, next_ = compose(here_T_rest, before), compose(here_T_rest, after)
    back, ahead = ((d[7] - d[5], d[2] - d[6], d[3] - d[1]) for d in (past, next_))  # twice the turn
    return (
        [(ahead[k] - back[k]) / (4 * step) for k in range(3)],
        [(ahead[k] + back[k]) / (2 * step**2) for k in range(3)],
        [(next_[k] + past[k]) / step**2 for k in range(9, 12)],
    )


def turn_between(one: Sequence[float], other: Sequence[float]) -> tuple[float, float, float]:
    """Return the rotation vector from one pose to another, in the first one's axes."""
    a, b, c, d, e, f, g, h, i = one[:9]
    j, k, m, n, o, p, q, r, s = other[:9]
    x = (c * k + f * o + i * r - b * m - e * p - h * s) / 2
    y = (a * m + d * p + g * s - c * j - f * n - i * q) / 2
    z = (b * j + e * n + h * q - a * k - d * o - g * r) / 2
    trace = a * j + b * k + c * m + d * n + e * o + f * p + g * q + h * r + i * s
    sine = hypot(x, y, z)
    factor = atan2(sine, (trace - 1) / 2) / sine if sine else 0.0
    return x * factor, y * factor, z * factor


def turned_by(pose: FlatPose, x: float, y: float, z: float) -> Sequence[float]:
    """Return a pose's rotation after a further turn about its own axes."""
    angle = hypot(x, y, z)
    w = angle / tan(angle / 2) if angle else 2.0
    return compose(pose, (*rotation_of(x, y, z, w), 0.0, 0.0, 0.0))[:9]
