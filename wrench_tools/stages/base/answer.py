"""The answer to a tare or a weighing, which needs samples that are still to come."""

from time import monotonic_ns

PATIENCE = 1_000_000_000  # past the window, for slow sensors and slow poses


class Answer:
    """`done`, `success` and `message` are filled in once enough samples have come, or none do."""

    def __init__(self, window: int, refusal: str, message: str = "") -> None:
        self._patience, self._refusal = window + PATIENCE, refusal
        self.is_given, self.success, self._message = False, False, message
        self._deadline, self.why_unusable = 0, ""
        self.renew(0)

    @property
    def done(self) -> bool:
        """The clock counts from the first look after a usable sample, so a caller may pause."""
        self._deadline = self._deadline or monotonic_ns() + self._patience
        if monotonic_ns() > self._deadline:
            self.refuse(self.why_unusable)
        return self.is_given

    @property
    def message(self) -> str:
        return self._message if self.done else ""

    def renew(self, count: int) -> None:
        """A usable sample has come, so the deadline starts again."""
        self._deadline = 0
        self.why_unusable = f"{count} usable samples came. See /diagnostics, or take_problems()"
        self._first_stamps: dict[type, int] = {}

    def see_stamp(self, kind: type, stamp: int) -> None:
        """The deadline holds in each stream's own time too, for a loop that outruns the clock."""
        if stamp - self._first_stamps.setdefault(kind, stamp) > self._patience:
            self.refuse(self.why_unusable)

    def add_words(self, words: str) -> None:
        self._message += f". {words[0].upper()}{words[1:]}" if self._message else words

    def succeed(self, words: str) -> None:
        self.add_words(words)
        self.is_given = self.success = True

    def refuse(self, reason: object) -> None:
        """If the sensor is tared already, only the tare of the estimate has failed."""
        if self.is_given:
            return
        if self._message:
            self.succeed(f"the estimated torques are {self._refusal}: {reason}")
        else:
            self.is_given, self._message = True, f"{self._refusal}: {reason}"

    def __repr__(self) -> str:
        return f"Answer(done={self.done}, success={self.success}, message={self.message!r})"
