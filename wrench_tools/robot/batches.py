"""Pinocchio computes one sample at a time. This runs it over a batch."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from wrench_tools.errors import WrenchToolsError
from wrench_tools.spatial.arrays import Array, common_batch


def for_each(function: Callable[..., ArrayLike], shape: tuple[int, ...], *vectors: Array) -> Array:
    """Call `function` on each sample. It takes one of each vector, and its result has this `shape`.

    The last axis of each array is the vector; the axes before it broadcast to the batch.
    """
    batch = common_batch(*(each.shape[:-1] for each in vectors))
    arrays = [np.broadcast_to(each, (*batch, each.shape[-1])).copy() for each in vectors]
    results = np.empty((*batch, *shape))
    for index in np.ndindex(batch):
        try:
            results[index] = function(*[each[index] for each in arrays])
        except WrenchToolsError as error:
            raise WrenchToolsError(f"sample {list(index)} of the batch: {error}") from error
    return results
