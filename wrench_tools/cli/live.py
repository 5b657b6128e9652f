"""`--live`: listening to the robot, while the user jogs it and watches the coverage fill."""

import sys
from pathlib import Path
from time import monotonic

from wrench_tools.commissioning.gathering import Gatherer
from wrench_tools.commissioning.live_tour import LiveTour
from wrench_tools.nodes.main import ros, stop_requests
from wrench_tools.recordings.options import Options

_DISCOVERY, _LONGEST = 2.0, 1200.0  # seconds
_START = "Run the planned tour, or jog the arm and rest for a second in each pose. Ctrl-C ends."


class Listener(LiveTour):
    """Listens until the coverage is good or, if one is given, for a duration; or until Ctrl-C."""

    def __init__(self, options: Options, duration: float | None) -> None:
        super().__init__(options)
        self._duration, self._shown = duration, ""

    def listen(self, gatherer: Gatherer) -> None:
        self._stop, options = stop_requests(), self.options
        with ros([]):
            from wrench_tools.nodes.recorder import Recorder  # it needs ROS

            self._recorder = Recorder(options.frame, needs_description=not options.description)
            self._started = monotonic()
            print(_START, file=sys.stderr)
            self._recorder.loop.run(lambda: self._tick(gatherer))
            self._recorder.node.destroy_node()

    def _tick(self, gatherer: Gatherer) -> float | None:
        recorder, seconds = self._recorder, monotonic() - self._started
        if not recorder.topic:
            if self.options.topic:
                recorder.follow(self.options.topic)
            elif seconds > _DISCOVERY and (found := recorder.wrench_topics()):
                recorder.follow(self.options.choose_topic(found, Path("the network")))
        self.topic = recorder.topic
        is_over = bool(self._stop) or seconds > (self._duration or _LONGEST)
        self.take(gatherer, recorder.messages, is_last=is_over)
        recorder.messages.clear()
        line, is_enough = self.progress(gatherer)
        if line != self._shown:
            self._shown = line
            print(line, file=sys.stderr, flush=True)
        return None if is_over or (is_enough and not self._duration) else 0.5
