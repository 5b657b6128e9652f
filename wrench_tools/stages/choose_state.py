"""After a restart or a tool change: the tool state that explains the readings wins.

The first reading decides, before it goes out. If no state explains it, something touches the tool.
Then the present state stays, until one of them explains the readings for a whole second.
"""

from math import hypot

from wrench_tools.spatial import flat
from wrench_tools.spatial.flat import Six
from wrench_tools.stages.base.cell import Cell
from wrench_tools.stages.base.sample import Sample
from wrench_tools.stages.base.stage import Stage
from wrench_tools.stages.remove_tool import contact_with
from wrench_tools.tool.choice import Choice
from wrench_tools.tool.state import LEVER

_MOST_LEFT, _MOST_SHARE = 3.0, 0.25  # the winner may leave: N, and of what the loser leaves
_LEAST_WRONG = 0.5  # N: a state that leaves less is not replaced
_EVERY, _BLOCK, _BLOCKS = 20_000_000, 12, 4  # ns between samples; samples in a mean; means in a row
_FRAME_WAIT = 2_000_000_000


class ChooseState(Stage):
    name, is_counted = "choice of state", False
    tries_again = True  # `RemoveTool` needs the same poses, and counts the sample without them

    def __init__(self, cell: Cell) -> None:
        super().__init__(cell)
        self._choice: Choice | None = None
        self.is_idle = not cell.tool.choice

    def on_event(self, event: object) -> None:
        if self.cell.tool.choice:
            self.is_idle = False

    def run(self, sample: Sample) -> None:
        keeper, time = self.cell.tool, sample.time
        choice, state = keeper.choice, keeper.timeline.at(time)
        if choice and time < choice.since:
            return
        if not (choice and choice.is_about(state)):
            keeper.choice, self.is_idle = None, True
            return
        if choice is not self._choice:
            self._choice, self._first_time = choice, time
            self._slot: int | None = None
            self._rows: list[list[Six]] = []
            self._winners: list[int | None] = []
        if choice.input_frame and self._is_of_another_sensor(choice, sample):
            keeper.timeline.change(time, lambda _: choice.others[-1].state)
            self._finish(choice, "the saved state is of another sensor, so it is not used")
        elif sample is not self.given_up and time // _EVERY != self._slot:
            states = [state, *(choice.replaced(state, each, self.poses) for each in choice.others)]
            self._rows.append([contact_with(each, sample, self.cell) for each in states])
            is_first, self._slot = self._slot is None, time // _EVERY
            if is_first or len(self._rows) == _BLOCK:
                self._judge(choice, time, 1 if is_first else _BLOCKS)

    def _is_of_another_sensor(self, choice: Choice, sample: Sample) -> bool:
        """A robot that has the input's frame, but not that of the saved state, is another too."""
        if sample.context.convention.about != choice.input_frame:
            return True
        if sample is not self.given_up or sample.time - self._first_time < _FRAME_WAIT:
            return False
        frames = self.poses.frames()
        return choice.input_frame in frames and choice.state.frame not in ("", *frames)

    def _judge(self, choice: Choice, time: int, wins_needed: int) -> None:
        sizes = [_size_of_mean(column) for column in zip(*self._rows, strict=True)]
        self._rows, self._winners = [], [*self._winners[1 - _BLOCKS :], winner := _winner(sizes)]
        if winner is None or self._winners[-wins_needed:].count(winner) < wins_needed:
            return
        if not winner:
            self._finish(choice, choice.words)
            return
        other = choice.others[winner - 1]
        self.cell.tool.timeline.change(time, lambda old: choice.replaced(old, other, self.poses))
        self._finish(
            choice, f"{other.words}: it leaves {sizes[winner]:.1f} N, not {sizes[0]:.1f} N"
        )

    def _finish(self, choice: Choice, words: str) -> None:
        self.cell.tool.choice, self.is_idle = None, True
        if words:
            self.cell.poses.notices[choice.cause] = words


def _size_of_mean(wrenches: tuple[Six, ...]) -> float:
    total = [sum(column) for column in zip(*wrenches, strict=True)]
    return hypot(*flat.scale(total, 1, 1 / LEVER)) / len(wrenches)


def _winner(sizes: list[float]) -> int | None:
    """Take what each state leaves, the present one first. Return None if none clearly fits."""
    present, best_other = sizes[0], min(sizes[1:])
    is_only_one = len(set(sizes)) == 1
    if is_only_one or present <= max(_LEAST_WRONG, min(_MOST_LEFT, _MOST_SHARE * best_other)):
        return 0
    return sizes.index(best_other) if best_other <= min(_MOST_LEFT, _MOST_SHARE * present) else None
