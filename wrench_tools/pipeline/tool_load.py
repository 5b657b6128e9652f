"""What a sensor reads with nothing touching its tool. It works on one sample or on columns."""

from collections.abc import Callable
from typing import Any

import numpy as np

from wrench_tools.config.settings import Gravity
from wrench_tools.errors import SampleError
from wrench_tools.frames.source import Chain, PoseSource, Timing
from wrench_tools.spatial import flat
from wrench_tools.spatial.flat import FlatPose, Six, cross
from wrench_tools.spatial.payload import Payload

Load = Callable[[Any], Six]  # takes the time


def tool_load(payload: Payload, poses: PoseSource, gravity: Gravity, step: int) -> Load:
    """Return the bias plus the weight; with a `step` in ns to differentiate over, the inertia too.

    f = m (g − a − α × c − ω × (ω × c)),  n = c × f − I α − ω × I ω
    """
    chain = poses.chain(gravity.frame or poses.root(), payload.frame)
    mass, com, (gx, gy, gz) = payload.mass, payload.com.tolist(), gravity.vector
    b0, b1, b2, b3, b4, b5 = payload.bias.as_vector("force_torque").tolist()

    def resting(time: Any) -> Six:
        a, b, c, d, e, f, g, h, i, _, _, _ = chain.at(time)
        fx = mass * (a * gx + d * gy + g * gz)
        fy = mass * (b * gx + e * gy + h * gz)
        fz = mass * (c * gx + f * gy + i * gz)
        nx, ny, nz = cross(com, (fx, fy, fz))
        return fx + b0, fy + b1, fz + b2, nx + b3, ny + b4, nz + b5

    if not step or chain.fixed:
        return resting
    tensor = np.zeros((3, 3)) if payload.inertia is None else payload.inertia
    inertia = (*tensor.ravel().tolist(), 0.0, 0.0, 0.0)

    def moving(time: Any) -> Six:
        before, now, after = _around(chain, poses.timing, time, step)
        omega, alpha, linear = flat.motion(before, now, after, step / 1e9)
        of_com = zip(linear, cross(alpha, com), cross(omega, cross(omega, com)), strict=True)
        force = [mass * sum(terms) for terms in of_com]
        spin = cross(omega, flat.turn(inertia, *omega))
        torque = zip(cross(com, force), flat.turn(inertia, *alpha), spin, strict=True)
        return flat.subtract(resting(time), (*force, *map(sum, torque)))

    return moving


def _around(chain: Chain, timing: Timing, time: Any, step: int) -> list[FlatPose]:
    if isinstance(time, int) and not time:
        raise SampleError("no pose", "compensate_inertia needs stamped wrenches, but this has 0")
    # Straight lines between poses further apart than the step would hide the acceleration.
    usual, timing.max_gap = timing.max_gap, min(timing.max_gap, step * 11 // 10)
    try:
        after = chain.at(time + step)  # first, as it is the one to wait for
        return [chain.at(time - step), chain.at(time), after]
    except SampleError as error:
        if error.cause != "gap in the poses":
            raise
        raise too_slow(step) from None
    finally:
        timing.max_gap = usual


def too_slow(step: int) -> SampleError:
    return SampleError(
        "gap in the poses",
        f"compensate_inertia needs a pose every {step / 1e9:g} s: publish poses faster, use "
        "pose_source 'model', or raise inertia_step",
    )
