"""Wrenches and twists. Notation: docs/conventions.md."""

from __future__ import annotations

from typing import Any, ClassVar, NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from wrench_tools.errors import WrenchToolsError, check_choice
from wrench_tools.spatial import messages
from wrench_tools.spatial.arrays import Array, checked, common_batch

Vector = TypeVar("Vector", bound="SpatialVector")


class SpatialVector:
    """What a wrench and a twist share: a resultant, and a moment that depends on the point.

    Force and angular velocity are resultants; torque and linear velocity are their moments.
    Stored resultant first, both obey one law.
    """

    __slots__ = ("_six",)
    __array_ufunc__ = None  # so that `array * wrench` reaches __rmul__
    _six: Array
    _PARTS: ClassVar[tuple[str, str]]

    def __init__(self, resultant: ArrayLike, moment: ArrayLike) -> None:
        first, second = checked(self._PARTS[0], resultant, 3), checked(self._PARTS[1], moment, 3)
        self._six = np.empty((*common_batch(first.shape[:-1], second.shape[:-1]), 6))
        self._six[..., :3], self._six[..., 3:] = first, second
        self._six.flags.writeable = False

    @classmethod
    def _of(cls: type[Vector], six: Array) -> Vector:
        vector = object.__new__(cls)
        six.flags.writeable = False
        vector._six = six
        return vector

    @classmethod
    def _indices(cls, order: str) -> list[int]:
        stored, swapped = "_".join(cls._PARTS), "_".join(reversed(cls._PARTS))
        check_choice("order", order, (stored, swapped))
        return [0, 1, 2, 3, 4, 5] if order == stored else [3, 4, 5, 0, 1, 2]

    @classmethod
    def from_vector(cls: type[Vector], vector: ArrayLike, order: str) -> Vector:
        """Read six numbers in a named order, such as "torque_force" or "linear_angular"."""
        return cls._of(checked("vector", vector, 6)[..., cls._indices(order)])

    def as_vector(self, order: str) -> Array:
        """Return six numbers in a named order, such as "force_torque" or "angular_linear"."""
        return self._six[..., self._indices(order)]

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of the batch; () for one sample."""
        return self._six.shape[:-1]

    def shifted_to(self: Vector, point: ArrayLike) -> Vector:
        """Change the point and keep the axes: n' = n − r × f, or v' = v − r × ω.

        `point` is r, the new point seen from the present one, in the present axes, in metres.
        """
        offset = checked("point", point, 3)
        common_batch(self.shape, offset.shape[:-1])
        resultant, moment = self._six[..., :3], self._six[..., 3:]
        return type(self)(resultant, moment - np.cross(offset, resultant))

    def __getitem__(self: Vector, index: Any) -> Vector:
        return self._of(self._six[(*np.index_exp[index], slice(None))])

    def __neg__(self: Vector) -> Vector:
        return self._of(-self._six)

    def __add__(self: Vector, other: Vector) -> Vector:
        if type(other) is not type(self):
            return NotImplemented
        common_batch(self.shape, other.shape)
        return self._of(self._six + other._six)

    def __sub__(self: Vector, other: Vector) -> Vector:
        return self + -other

    def __mul__(self: Vector, factor: ArrayLike) -> Vector:
        scale = checked("factor", factor)
        common_batch(self.shape, scale.shape)
        return self._of(self._six * scale[..., None])

    __rmul__ = __mul__

    def __eq__(self, other: object) -> bool:
        return isinstance(other, type(self)) and np.array_equal(self._six, other._six)

    def __hash__(self) -> int:
        return hash((self._six + 0.0).tobytes())  # adding zero makes -0.0 hash as 0.0

    def __repr__(self) -> str:
        first, second = (
            np.array2string(part, separator=", ") for part in np.split(self._six, 2, axis=-1)
        )
        return f"{type(self).__name__}({self._PARTS[0]}={first}, {self._PARTS[1]}={second})"


class Twist(SpatialVector):
    """An angular velocity (rad/s), and the body's velocity field at a frame's origin (m/s)."""

    __slots__ = ()
    _PARTS = ("angular", "linear")

    def __init__(self, angular: ArrayLike = (0, 0, 0), linear: ArrayLike = (0, 0, 0)) -> None:
        super().__init__(angular, linear)

    @property
    def angular(self) -> Array:
        return self._six[..., :3]

    @property
    def linear(self) -> Array:
        return self._six[..., 3:]

    def velocity_at(self, point: ArrayLike) -> Array:
        """Return v + ω × r, the velocity of the body's point at r."""
        return self.shifted_to(point).linear


class LineOfAction(NamedTuple):
    """A wrench as `force` on the line through `point`, plus a pure `moment` along that line."""

    point: Array
    force: Array
    moment: Array


class Wrench(SpatialVector):
    """A force (N), and a torque (N·m) about a frame's origin, in that frame's axes."""

    __slots__ = ()
    _PARTS = ("force", "torque")

    def __init__(self, force: ArrayLike = (0, 0, 0), torque: ArrayLike = (0, 0, 0)) -> None:
        super().__init__(force, torque)

    @classmethod
    def from_message(cls, message: object) -> Wrench:
        """Read a geometry_msgs Wrench or WrenchStamped, of rclpy or of rosbags. No unit changes."""
        return cls._of(checked("the message", messages.read_wrench(message)))

    def to_message(self, *, frame_id: str | None = None, stamp: object = None) -> Any:
        """Return a geometry_msgs Wrench or, with a `frame_id` or a `stamp`, a WrenchStamped.

        `stamp` is integer nanoseconds, a builtin_interfaces Time or an rclpy Time.
        """
        if self.shape:
            raise WrenchToolsError(
                f"a message holds one wrench, but this is a batch of the shape {self.shape}"
            )
        return messages.wrench_message(self._six.tolist(), frame_id, stamp)

    @property
    def force(self) -> Array:
        return self._six[..., :3]

    @property
    def torque(self) -> Array:
        return self._six[..., 3:]

    def power(self, twist: Twist) -> Array:
        """Return n·ω + f·v in watts. Both must be in the same axes and about the same point."""
        if not isinstance(twist, Twist):
            raise WrenchToolsError(f"power needs a Twist, not a {type(twist).__name__}")
        common_batch(self.shape, twist.shape)
        return np.sum(self.torque * twist.angular + self.force * twist.linear, axis=-1)

    def line_of_action(self) -> LineOfAction:
        """Return the line's point nearest the origin, f × n / |f|², and the moment along it.

        Without a force there is no line: the point is the origin and all torque is pure moment.
        """
        squared = np.sum(self.force**2, axis=-1, keepdims=True)
        point = np.cross(self.force, self.torque) / np.where(squared > 0, squared, np.inf)
        return LineOfAction(point, self.force, self.torque - np.cross(point, self.force))
