"""The recent values of one transform, as x y z qx qy qz qw."""

from math import dist, hypot

from wrench_tools.frames.clock import Clock
from wrench_tools.frames.conflict import SMALLEST_JUMP, Values, Watch
from wrench_tools.frames.history import History
from wrench_tools.frames.rules import PoseRules
from wrench_tools.problems import Notices


class TransformHistory(History):
    def __init__(self, name: str, rules: PoseRules, clock: Clock, notices: Notices) -> None:
        super().__init__(name, rules, clock, notices)
        self.watch = self.watches[None] = Watch(self.distance)
        self.is_in_use = False

    @staticmethod
    def distance(one: Values, other: Values) -> float:
        roughly = dist(one, other)
        if roughly < SMALLEST_JUMP / 4:  # the usual case, and too small to matter
            return roughly
        turn = min(dist(one[3:], other[3:]), dist(one[3:], [-x for x in other[3:]]))  # q is also −q
        return hypot(dist(one[:3], other[:3]), 2 * turn)

    def is_worth_a_notice(self, watch: Watch) -> bool:
        """An outlier may change no output. If it does, the dropped samples name it."""
        return self.is_in_use and watch.is_held

    def may_jump(self, watch: Watch) -> bool:
        """A frame that jumps to another place is no joint but an estimate, as in localisation."""
        before, after = watch.jump_values
        return self.takes_latest or dist(before[:3], after[:3]) < SMALLEST_JUMP
