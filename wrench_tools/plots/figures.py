"""Figures, as PNG bytes. Users' names in them are text, never Matplotlib's maths."""

import io
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from wrench_tools.spatial.arrays import Array

_POINTS = 2000
_STYLE: dict[Any, Any] = {
    "axes.grid": True,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "font.size": 9,
    "grid.alpha": 0.3,
}
SIZE = "magnitude"  # the name of a line that is drawn in black, behind the others
Panel = tuple[str, Sequence[str], Array]  # a title, the names of the lines, and their columns


@contextmanager
def figure(height: float, into: io.BytesIO) -> Iterator[Any]:
    from matplotlib import rc_context  # slow to load, and most runs draw nothing
    from matplotlib.figure import Figure

    with rc_context(_STYLE):
        drawn = Figure(figsize=(9, height), dpi=130, constrained_layout=True)
        yield drawn
        drawn.savefig(into, format="png")


def over_time(times: Array, panels: Sequence[Panel], label: str = "time (s)") -> bytes:
    """Draw one panel for each title, with a line for each name and column."""
    with figure(0.5 + 1.9 * len(panels), png := io.BytesIO()) as drawn:
        axes = drawn.subplots(len(panels), sharex=True, squeeze=False)[:, 0]
        for panel, (title, names, values) in zip(axes, panels, strict=True):
            lines = panel.plot(
                *envelope(times, values), lw=1, marker="." if len(times) < 100 else ""
            )
            if names and names[-1] == SIZE:
                lines[-1].set(color="black", zorder=1.9)
            texts = [name.replace("$", r"\$") for name in names]
            panel.legend(
                lines[:12], texts[:12], loc="upper left", bbox_to_anchor=(1, 1), frameon=False
            )
            panel.set_ylabel(title)
        # A curve that starts late gets the same time axis as the others.
        axes[-1].update_datalim([(each, 0) for each in times[[0, -1]]], updatey=False)
        axes[-1].autoscale_view()
        axes[-1].set_xlabel(label)
    return png.getvalue()


def residuals(values: Array, used: Any) -> bytes:
    with figure(2.8, png := io.BytesIO()) as drawn:
        panels = zip(
            drawn.subplots(1, 2), ("force (N)", "torque (N·m)"), np.hsplit(values, 2), strict=True
        )
        for panel, title, part in panels:
            sizes, rows = np.linalg.norm(part, axis=1) + 1e-9, np.arange(1, len(part) + 1)
            panel.plot(rows[used], sizes[used], ".", label="used")
            if not used.all():
                panel.plot(rows[~used], sizes[~used], "x", color="tab:red", label="set aside")
                panel.legend()
            panel.set(xlabel="observation number", ylabel=f"residual {title}", yscale="log")
    return png.getvalue()


def directions(down: Array) -> bytes:
    """Draw where gravity pointed, on a map of the sensor's sphere."""
    with figure(3.6, png := io.BytesIO()) as drawn:
        panel = drawn.add_subplot(projection="mollweide")
        x, y, z = down.T
        panel.plot(
            np.arctan2(y, x), np.arctan2(z, np.hypot(x, y)), "o", ms=5, alpha=0.7, clip_on=False
        )
        places = {
            "+x": (0, 0),
            "+y": (90, 0),
            "−y": (-90, 0),
            "−x": (175, 0),
            "+z": (0, 80),
            "−z": (0, -80),
        }
        for name, place in places.items():
            panel.annotate(
                name, np.radians(place), (4, 4), textcoords="offset points", weight="bold"
            )
        panel.set(xticklabels=[], yticklabels=[])
    return png.getvalue()


def envelope(times: Array, values: Array) -> tuple[Array, Array]:
    """Keep the least and the most of each short stretch, so that no peak is lost."""
    if len(times) <= 2 * _POINTS:
        return times, values
    starts = np.linspace(0, len(times), _POINTS, endpoint=False).astype(int)
    both = np.stack([np.fmin.reduceat(values, starts), np.fmax.reduceat(values, starts)], axis=1)
    return np.repeat(times[starts], 2), both.reshape(2 * _POINTS, -1)
