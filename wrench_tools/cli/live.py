"""Gathering readings from a running robot, while the user jogs it and watches the coverage fill."""

import sys
from importlib import import_module
from pathlib import Path
from time import monotonic

import numpy as np

from wrench_tools.errors import WrenchToolsError
from wrench_tools.nodes.main import ros, stop_requests
from wrench_tools.pipeline.gather import Gatherer
from wrench_tools.recordings.collector import Collector
from wrench_tools.recordings.options import Options
from wrench_tools.sensor import coverage
from wrench_tools.sensor.observations import observe
from wrench_tools.sensor.readings import in_own_axes

_DISCOVERY = 2.0  # seconds
_RATE = 200  # samples a second that are kept
_POSES = 6
LONGEST = 1200.0


def gather(gatherer: Gatherer, options: Options, duration: float | None) -> None:
    """Listen until the coverage is good or, if one is given, for a duration; or until Ctrl-C."""
    collector, stop = Collector(lead=400_000_000 + abs(gatherer.delay)), stop_requests()
    collector.description, shown = options.description, ""
    with ros([]):
        recorder = import_module("wrench_tools.nodes.recorder").Recorder(collector)
        started = monotonic()

        def tick() -> float | None:
            nonlocal shown
            if not recorder.topic:
                if options.topic:
                    recorder.follow(options.topic)
                elif monotonic() - started > _DISCOVERY and (found := recorder.wrench_topics()):
                    recorder.follow(options.choose_topic(found, Path("the network")))
            over = bool(stop) or monotonic() - started > (duration or LONGEST)
            collector.cut(everything=over)
            while collector.scenes:
                scene = collector.scenes.pop(0)
                period = (
                    float(np.median(np.diff(scene.logged))) / 1e9 if len(scene.logged) > 9 else 1
                )
                gatherer.every = max(1, int(1 / _RATE / max(period, 1e-4)))
                gatherer.add(scene)
            line, is_good = _progress(gatherer, recorder.topic)
            if line != shown:
                shown = line
                print(line, file=sys.stderr, flush=True)
            return None if over or (is_good and not duration) else 0.5

        print("Jog the arm, and rest for a second in each pose. Ctrl-C ends.", file=sys.stderr)
        recorder.loop.run(tick)
        recorder.node.destroy_node()


def _progress(gatherer: Gatherer, topic: str) -> tuple[str, bool]:
    try:
        readings = gatherer.readings()
    except WrenchToolsError:
        return f"Waiting: {gatherer.problem or 'no wrench on ' + (topic or 'any topic')}", False
    seen = observe(readings)
    down = in_own_axes(seen.poses[seen.still], readings.gravity)
    share, poses = coverage.coverage(down), len(coverage.directions(down))
    advice = coverage.advice(down) or "Add another pose" * (poses < _POSES)
    return f"[{'#' * round(20 * share):.<20}] {share:4.0%} from {poses} poses. {advice}", not advice
