"""`effort_warning` for a recording: the joints that came near their effort limit."""

from collections.abc import Sequence

import numpy as np

from wrench_tools.errors import Cause
from wrench_tools.pipeline.pipeline import Pipeline
from wrench_tools.recordings.series import AnySeries, Efforts


class EffortPeaks:
    def __init__(self) -> None:
        self._peaks: dict[str, float] = {}

    def add(self, series: Sequence[AnySeries]) -> None:
        """Take the holding torques or, where there is no wrench, those of gravity."""
        efforts = {each.name: each for each in series if isinstance(each, Efforts)}
        loads = efforts.get("holding") or efforts.get("gravity")
        if loads and loads.known.any():
            peaks = np.abs(loads.values[loads.known]).max(axis=0).tolist()
            for joint, peak in zip(loads.joints, peaks, strict=True):
                self._peaks[joint] = max(peak, self._peaks.get(joint, 0))

    def warning(self, statics: Pipeline) -> str:
        if not self._peaks:
            return ""
        tree, share = statics.poses.model.tree, statics.settings.values["effort_warning"]
        near = tree.near_effort_limits([self._peaks.get(joint, 0) for joint in tree.joints], share)
        return near and f"{Cause.NEAR_THE_EFFORT_LIMIT}: {near}"
