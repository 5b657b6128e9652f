"""Batches of joint values. Pinocchio computes one sample at a time."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, cast

import numpy as np
from numpy.typing import ArrayLike

from wrench_tools.errors import WrenchToolsError, listed, suggestion
from wrench_tools.spatial.arrays import Array, checked, common_batch

if TYPE_CHECKING:  # importing it loads Pinocchio
    from wrench_tools.robot.tree import Tree


def for_each(function: Callable[..., Any], shape: tuple[int, ...], *vectors: Array) -> Array:
    """Call `function` on each sample. It takes one of each vector, and its result has this `shape`.

    The last axis of each array is the vector; the axes before it broadcast to the batch.
    """
    for each in vectors:
        if each.ndim > 1:
            break
    else:  # one sample, and no batch
        return function(*vectors)
    batch = common_batch(*(each.shape[:-1] for each in vectors))
    arrays = [np.broadcast_to(each, (*batch, each.shape[-1])).copy() for each in vectors]
    results = np.empty((*batch, *shape))
    for index in np.ndindex(batch):
        try:
            results[index] = function(*[each[index] for each in arrays])
        except WrenchToolsError as error:
            raise WrenchToolsError(f"sample {list(index)} of the batch: {error}") from error
    return results


def in_joint_order(tree: "Tree", what: str, values: Mapping[str, ArrayLike]) -> ArrayLike:
    """A mimic joint's value is ignored, so that a whole JointState can be given."""
    for name in values:
        if name not in tree.moving:
            raise WrenchToolsError(
                f"no moving joint {name!r} in the robot {tree.description.name!r}. "
                + suggestion(str(name), tree.joints)
            )
    joints = tree.joints
    if missing := [name for name in joints if name not in values]:
        raise WrenchToolsError(f"no {what} is given for {listed(missing)}")
    given = [values[name] for name in joints]
    if all(map(np.isscalar, given)):
        return cast("list[float]", given)
    arrays = [checked(f"the {what} of {name!r}", values[name]) for name in joints]
    batch = common_batch(*(each.shape for each in arrays))
    return np.stack([np.broadcast_to(each, batch) for each in arrays], axis=-1)
