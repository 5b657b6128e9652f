"""The tool state: all that is taken away from a reading to leave the contact."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from wrench_tools.errors import Cause, SampleError
from wrench_tools.frames.source import PoseSource
from wrench_tools.spatial import flat
from wrench_tools.spatial.arrays import Array
from wrench_tools.spatial.convention import Convention
from wrench_tools.spatial.flat import FlatPose, Six
from wrench_tools.spatial.payload import Payload

Offset = tuple[float, ...]  # a constant wrench: force, then torque

ZERO: Offset = (0.0,) * 6
LEVER = 0.1  # m: a limit that is stated for a force holds for a torque on this lever
RELEASE = 0.7  # a touch ends below this share of its thresholds


def offset(wrench: Six | Array) -> Offset:
    return tuple(map(float, wrench))


class Body(NamedTuple):
    """A mass, its centre, and the nine numbers of its inertia about that centre.

    `guess` is the unit vector along which a weighed part's centre is not measured yet, or empty.
    """

    mass: float
    com: tuple[float, ...]
    inertia: tuple[float, ...] = (0.0,) * 9
    guess: tuple[float, ...] = ()

    @classmethod
    def of(cls, payload: Payload) -> Body:
        inertia = np.zeros(9) if payload.inertia is None else payload.inertia.ravel()
        return cls(payload.mass, tuple(payload.com.tolist()), tuple(inertia.tolist()))

    def moved(self, a_T_b: FlatPose) -> Body:
        """Return this body, which is given in b, in the frame a."""
        rotation, position = np.array(a_T_b[:9]).reshape(3, 3), np.array(a_T_b[9:])
        inertia = rotation @ np.reshape(self.inertia, (3, 3)) @ rotation.T
        com, guess = rotation @ self.com + position, self.guess and flat.turn(a_T_b, *self.guess)
        return Body(self.mass, offset(com), offset(inertia.ravel()), guess)

    def joined(self, other: Body) -> Body:
        """Return the two as one body. At least one must have a mass."""
        mass = self.mass + other.mass
        com = (self.mass * np.array(self.com) + other.mass * np.array(other.com)) / mass
        apart = np.subtract(self.com, other.com)
        steiner = (
            self.mass * other.mass / mass * (apart @ apart * np.eye(3) - np.outer(apart, apart))
        )
        return Body(mass, offset(com), offset(steiner.ravel() + self.inertia + other.inertia))


class Drift(NamedTuple):
    """The tracked change of the sensor's zero: straight lines between a few points in time."""

    times: tuple[int, ...]
    wrenches: tuple[Offset, ...]

    def at(self, time: int) -> Six:
        times, wrenches = self
        k = len(times) - 1
        if time >= times[k]:
            return wrenches[k]
        while k and time < times[k - 1]:
            k -= 1
        if not k:
            return wrenches[0]
        share = (time - times[k - 1]) / (times[k] - times[k - 1])
        change = flat.subtract(wrenches[k], wrenches[k - 1])
        return flat.add(wrenches[k - 1], flat.scale(change, share, share))


class ToolState(NamedTuple):
    """An immutable value that travels with each sample. All of it is in `frame`, on the sensor.

    The sensor's zero is `bias` + `tare` + `drift`. `file` is the one that gave payload and bias.
    `tare_id` tells one tare from another. `estimate_tare` is the zero of the estimated torques.
    """

    frame: str = ""
    payload: Body | None = None
    bias: Offset = ZERO
    file: str = ""
    part: Body | None = None
    tare: Offset | None = None
    drift: Drift | None = None
    tare_id: int = 0
    estimate_tare: tuple[float, ...] | None = None

    @classmethod
    def of(cls, payload: Payload | None, file: str = "") -> ToolState:
        if payload is None:
            return cls()
        bias = offset(payload.bias.as_vector("force_torque").tolist())
        return cls(payload.frame, Body.of(payload), bias, file)

    @property
    def body(self) -> Body | None:
        """The payload and the part as one."""
        return (
            self.payload.joined(self.part)
            if self.payload and self.part
            else self.payload or self.part
        )

    def sensor_frame(self, given: Convention) -> str:
        """Return `frame`, or the frame that an empty state would get from this input."""
        return self.frame or given.acts_on or given.about

    @property
    def needs_frame(self) -> bool:
        return bool(self.payload or self.part or self.tare or self.drift)

    def without_unused_frame(self) -> ToolState:
        return self if self.needs_frame else self._replace(frame="")

    def in_frame(self, frame: str, poses: PoseSource) -> ToolState:
        """Return the same state in another frame, which must be fixed to this one."""
        if frame == self.frame or not self.needs_frame:
            return self._replace(frame=frame)
        new_T_old = fixed_pose(poses, frame, self.frame)

        def moved(wrench: Offset) -> Offset:
            return offset(flat.transform(new_T_old, wrench))

        return self._replace(
            frame=frame,
            payload=self.payload and self.payload.moved(new_T_old),
            bias=moved(self.bias),
            part=self.part and self.part.moved(new_T_old),
            tare=self.tare and moved(self.tare),
            drift=self.drift and Drift(self.drift.times, tuple(map(moved, self.drift.wrenches))),
        )

    def with_tool(self, new: ToolState, poses: PoseSource) -> ToolState:
        """Return the state after a tool change. The part stays, and so does a measured zero."""
        new = new._replace(tare_id=self.tare_id, estimate_tare=self.estimate_tare)
        if not (self.payload and new.payload):
            # Without a payload, a tare holds the tool's weight too. So it is no zero of the sensor.
            kept = ToolState(self.frame, part=self.part).in_frame(new.frame or self.frame, poses)
            return new._replace(frame=kept.frame, part=kept.part) if kept.part else new
        if not (self.part or self.tare or self.drift):
            return new
        old = self.in_frame(new.frame, poses)
        if old.tare or old.drift:
            zero = flat.add(old.bias, old.tare or ZERO)
            new = new._replace(tare=offset(flat.subtract(zero, new.bias)), drift=old.drift)
        return new._replace(part=old.part)


def fixed_pose(poses: PoseSource, sensor: str, frame: str) -> FlatPose:
    """Return `sensor_T_frame`, if nothing between the two frames moves."""
    pose = flat.IDENTITY if frame == sensor else poses.chain(sensor, frame).fixed
    if pose is None:
        raise SampleError(
            Cause.NOT_ON_THE_TOOL,
            f"{frame!r} is not fixed to the sensor's frame {sensor!r}: a joint or a moving "
            "transform lies between them",
        )
    return pose
