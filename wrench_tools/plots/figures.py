"""Figures, as PNG bytes. Users' names in them are text, never Matplotlib's maths."""

import io
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import cycle, product
from typing import TYPE_CHECKING, Any

import numpy as np

from wrench_tools.spatial.arrays import Array

if TYPE_CHECKING:
    from wrench_tools.rod.swing import Swing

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
Marks = Mapping[str, Sequence[tuple[float, float]]]  # starts and ends, by their name
_MARK_COLORS = ("C4", "C9", "C5", "C8", "C6", "C7")
_ROD_TITLES = ("tip from rest (m)", "tip speed (m/s)", "mount force (N)", "mount torque (N·m)")


@contextmanager
def figure(height: float, into: io.BytesIO) -> Iterator[Any]:
    from matplotlib import rc_context  # slow to load, and most runs draw nothing
    from matplotlib.figure import Figure

    with rc_context(_STYLE):
        drawn = Figure(figsize=(9, height), dpi=130, constrained_layout=True)
        yield drawn
        drawn.savefig(into, format="png")


def over_time(
    times: Array, panels: Sequence[Panel], label: str = "time (s)", marks: Marks | None = None
) -> bytes:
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
        axes[-1].set(xlabel=label, xlim=axes[-1].get_xlim())
        axes[-1].ticklabel_format(axis="x", useOffset=False)
        _mark(axes, marks or {})
    return png.getvalue()


def _mark(axes: Any, marks: Marks) -> None:
    """Shade each stretch, with an edge so that a short one shows. A moment is a dashed line."""
    (left, right), handles = axes[-1].get_xlim(), {}
    for (name, spans), color in zip(marks.items(), cycle(_MARK_COLORS)):
        color = "tab:red" if name == "saturated" else color
        for (start, end), panel in product(spans, axes):
            if left <= start == end <= right:
                handles[name] = panel.axvline(start, color=color, ls="--", lw=1.2)
            elif left <= end and start <= right:
                handles[name] = panel.axvspan(start, end, color=color, alpha=0.2, lw=1.5)
    if handles:
        above = {"loc": "lower left", "bbox_to_anchor": (0, 1), "ncol": 5, "frameon": False}
        axes[0].twiny().set_axis_off()  # a second panel, for a second legend
        axes[0].figure.axes[-1].legend(handles.values(), handles, **above)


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


def rod_swings(swings: Mapping[str, "Swing"]) -> bytes:
    """Draw each swing's shapes, seen along the axis they move least in, beside all their curves."""
    points = np.concatenate([swing.shapes.reshape(-1, 3) for swing in swings.values()])
    across, up = np.sort(np.argsort(np.ptp(points, axis=0) + 1e-9 * np.arange(3))[1:])
    with figure(6.2, png := io.BytesIO()) as drawn:
        left, right = drawn.subfigures(1, 2, width_ratios=(2, 3))
        views = left.subplots(len(swings), sharex=True, sharey=True, squeeze=False)[:, 0]
        panels = right.subplots(len(_ROD_TITLES), sharex=True)
        for k, (view, (name, swing)) in enumerate(zip(views, swings.items(), strict=True)):
            for time, shape in zip(swing.shape_times, swing.shapes, strict=True):
                color = "0.7" if time < swing.move_end else f"C{k}"
                view.plot(shape[:, across], shape[:, up], color=color, lw=0.7, alpha=0.7)
            view.set(xlabel=f"{'xyz'[across]} (m)", ylabel=f"{'xyz'[up]} (m)", aspect="equal")
            legend = "grey while the mount moves"
            view.set_title(f"{name}: {legend}" if name else legend, fontsize=9)
            wrenches = swing.base_wrenches
            vectors = (swing.offsets, swing.tip_speeds[:, None], wrenches.force, wrenches.torque)
            for panel, title, values in zip(panels, _ROD_TITLES, vectors, strict=True):
                sizes = np.linalg.norm(values, axis=1, keepdims=True)
                panel.plot(*envelope(swing.times, sizes), color=f"C{k}", lw=1, label=name)
                panel.axvline(swing.move_end, color=f"C{k}", lw=0.8, ls=":")
                panel.set_ylabel(title)
        panels[-1].set_xlabel("time (s); the mount stops at the dotted line")
        if len(swings) > 1:
            panels[0].legend(loc="lower right", bbox_to_anchor=(1, 1), ncol=2, frameon=False)
    return png.getvalue()


def plan(times: Array, names: list[str], q: Array, tip: Array, floor: float, boxes: Array) -> bytes:
    """Draw the path of the tool's tip from three sides, and the joints over time."""
    with figure(6.5, png := io.BytesIO()) as drawn:
        panels = drawn.subplot_mosaic([["xy", "xz", "yz"], ["q", "q", "q"]])
        for view, axes in {"xy": [0, 1], "xz": [0, 2], "yz": [1, 2]}.items():
            panels[view].plot(*tip[:, axes].T, "-o", lw=1, markevery=[0])
            for (a, b), (c, d) in boxes[:, :, axes]:
                panels[view].fill([a, c, c, a], [b, b, d, d], color="0.7")
            panels[view].axhline(floor, color="0.3", visible="z" in view)
            panels[view].set(xlabel=f"tip {view[0]} (m)", ylabel=f"tip {view[1]} (m)")
            panels[view].axis("equal")
        texts = [name.replace("$", r"\$") for name in names]
        panels["q"].legend(panels["q"].plot(times, q, lw=1), texts, loc="upper right")
        panels["q"].set(xlabel="time (s)", ylabel="position (rad or m)")
    return png.getvalue()
