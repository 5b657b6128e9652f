"""The curve that continues five points best.

Several simple curves are tried on the last two points. One of higher order is used only if it did
much better there. So noise or a sudden stop gives no curve, and the last point holds.
"""

from collections.abc import Sequence
from itertools import pairwise
from math import hypot

from wrench_tools.frames.conflict import Values

POINTS = 5
_MUCH_BETTER = 0.35


def best_curve(t: Values, x: list[Values], v: list[Values]) -> tuple[Values, Values]:
    """Return the factors of t and t² at the last point. `v` are the last three velocities."""

    def slopes(rows: Sequence[Values], times: Values, span: int) -> list[Values]:
        return [
            [(b - a) / (times[k + span] - times[k]) for a, b in zip(*pair, strict=True)]
            for k, pair in enumerate(pairwise(rows))
        ]

    def less(one: Values, other: Values) -> Values:
        return [a - b for a, b in zip(one, other, strict=True)]

    # Newton's divided differences. The next higher one gives a curve's error at the next point.
    first = slopes(x, t, 1)
    steps = t[3] - t[2], t[4] - t[3]
    best: tuple[Values, Values] = (), ()
    least = max(hypot(*first[2]) * steps[0], hypot(*first[3]) * steps[1])
    if not least:
        return best
    second = slopes(first, t, 2)
    third = slopes(second, t, 3)
    straight = [0.0] * len(x[0])
    candidates: list[tuple[float, Values, Values]] = []
    if len(v) == 3:
        bends = [
            [each / (t[k + 2] - t[k + 1]) for each in less(v[k], first[k + 1])] for k in range(3)
        ]
        misses = [less(first[k + 2], v[k]) for k in range(2)]
        bent_misses = [less(misses[k], [c * steps[k] for c in bends[k]]) for k in range(2)]
        candidates += [
            (max(hypot(*misses[k]) * steps[k] for k in range(2)), v[2], straight),
            (max(hypot(*bent_misses[k]) * steps[k] for k in range(2)), v[2], bends[2]),
        ]
    spans = [steps[k] * (t[k + 3] - t[k + 1]) for k in range(2)]
    speed = [a + c * steps[1] for a, c in zip(first[3], second[2], strict=True)]
    candidates += [
        (max(hypot(*second[k + 1]) * spans[k] for k in range(2)), first[3], straight),
        (max(hypot(*third[k]) * spans[k] * (t[k + 3] - t[k]) for k in range(2)), speed, second[2]),
    ]
    for error, speed_, bend in candidates:
        if error < _MUCH_BETTER * least:
            least, best = error, (speed_, bend)
    return best
