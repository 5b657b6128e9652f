"""A rod's motion, as PNG bytes."""

import io
from collections.abc import Mapping

import numpy as np

from wrench_tools.plots.figures import envelope, figure
from wrench_tools.rod.swing import Swing

_TITLES = ("tip from rest (m)", "tip speed (m/s)", "mount force (N)", "mount torque (N·m)")


def draw(swings: Mapping[str, Swing]) -> bytes:
    """Draw each swing's shapes, seen along the axis they move least in, beside all their curves."""
    points = np.concatenate([swing.shapes.reshape(-1, 3) for swing in swings.values()])
    across, up = np.sort(np.argsort(np.ptp(points, axis=0) + 1e-9 * np.arange(3))[1:])
    with figure(6.2, png := io.BytesIO()) as drawn:
        left, right = drawn.subfigures(1, 2, width_ratios=(2, 3))
        views = left.subplots(len(swings), sharex=True, sharey=True, squeeze=False)[:, 0]
        panels = right.subplots(len(_TITLES), sharex=True)
        for k, (view, (name, swing)) in enumerate(zip(views, swings.items(), strict=True)):
            for time, shape in zip(swing.shape_times, swing.shapes, strict=True):
                color = "0.7" if time < swing.move_end else f"C{k}"
                view.plot(shape[:, across], shape[:, up], color=color, lw=0.7, alpha=0.7)
            view.set(xlabel=f"{'xyz'[across]} (m)", ylabel=f"{'xyz'[up]} (m)", aspect="equal")
            legend = "grey while the mount moves"
            view.set_title(f"{name}: {legend}" if name else legend, fontsize=9)
            wrenches = swing.base_wrenches
            vectors = (swing.offsets, swing.tip_speeds[:, None], wrenches.force, wrenches.torque)
            for panel, title, values in zip(panels, _TITLES, vectors, strict=True):
                sizes = np.linalg.norm(values, axis=1, keepdims=True)
                panel.plot(*envelope(swing.times, sizes), color=f"C{k}", lw=1, label=name)
                panel.axvline(swing.move_end, color=f"C{k}", lw=0.8, ls=":")
                panel.set_ylabel(title)
        panels[-1].set_xlabel("time (s); the mount stops at the dotted line")
        if len(swings) > 1:
            panels[0].legend(loc="lower right", bbox_to_anchor=(1, 1), ncol=2, frameon=False)
    return png.getvalue()
