"""Any files, bags or tables, as the sources of one recording."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import cached_property
from os import PathLike
from typing import TYPE_CHECKING
from weakref import finalize

import numpy as np

from wrench_tools.errors import WrenchToolsError
from wrench_tools.files import expanded, naming
from wrench_tools.messages import Reading
from wrench_tools.recordings.bag_files import is_bag
from wrench_tools.recordings.bag_parts import open_bags
from wrench_tools.recordings.bags import Bag
from wrench_tools.recordings.options import Options
from wrench_tools.recordings.source import Source
from wrench_tools.recordings.table_source import TableFiles
from wrench_tools.spatial.arrays import Array
from wrench_tools.spatial.vectors import Wrench

if TYPE_CHECKING:
    from tqdm import tqdm


class Recording:
    """The files are opened at first use, and bags are read anew for each job.

    `notes` says what was wrong with the files, as far as they have been read.
    """

    def __init__(self, files: Sequence[str | PathLike[str]], options: Options) -> None:
        if not files or not all(isinstance(file, str | PathLike) for file in files):
            raise WrenchToolsError("give the name of each bag or table as an argument of its own")
        self.files, self.options = [expanded(file) for file in files], options
        self.notes: list[str] = []
        self.progress_bar: tqdm | None = None
        self._tables = TableFiles()

    def __len__(self) -> int:
        return sum(source.size for source in self.sources)

    @property
    def times(self) -> Array:
        """The stamp of each wrench, in seconds."""
        return self._rows[:, 0]

    @property
    def wrenches(self) -> Wrench:
        """The wrenches as they were recorded, NaN too."""
        return Wrench._of(self._rows[:, 1:])

    def with_options(self, options: Options) -> Recording:
        if options == self.options:
            return self
        other = Recording(self.files, options)
        other.notes, other._tables, other.progress_bar = self.notes, self._tables, self.progress_bar
        return other

    def namespace_topics(self) -> list[str]:
        """Return for each source a name in the nodes' namespace, or "" if it does not tell."""
        if not all(map(is_bag, self.files)):
            return [""]
        bags = self.with_options(replace(self.options, joints_suffice=True))
        return [source.namespace_topic for source in bags.sources]

    def show_progress(self, wrenches: int) -> None:
        if self.progress_bar is not None:
            self.progress_bar.total = len(self)
            self.progress_bar.update(wrenches)

    @cached_property
    def sources(self) -> list[Source]:
        for file in self.files:
            with naming(file):
                file.stat()
        finalize(self, (stack := ExitStack()).close)
        bags = open_bags([file for file in self.files if is_bag(file)], self.notes, stack)
        tables = [file for file in self.files if not is_bag(file)]
        sources: list[Source] = [Bag(parts, self.options, self.notes) for parts in bags]
        sources += self._tables.sources(tables, self.options, self.notes)
        for source in sources:
            source.notes = self.notes
        return sources

    @cached_property
    def _rows(self) -> Array:
        messages = (m for each in self.sources if each.has_wrenches for _, m in each.messages())
        readings = (message for message in messages if isinstance(message, Reading))
        numbers = (x for each in readings for x in (each.stamp / 1e9, *each.values))
        return np.fromiter(numbers, float).reshape(-1, 7)


def read_recording(*files: str | PathLike[str], **flags: object) -> Recording:
    """Open bags or tables. The flags are the verbs' own; see docs/python.md."""
    recording = Recording(files, Options(joints_suffice=True).with_flags(**flags))
    len(recording)  # opens the files, so that a bad one is refused here
    return recording


def as_recording(recording: Recording, **flags: object) -> Recording:
    """Return the recording under further flags, for a job that needs its wrenches."""
    if not isinstance(recording, Recording):
        raise WrenchToolsError(f"{recording!r} is not a recording: open it with read_recording")
    options = replace(recording.options.with_flags(**flags), joints_suffice=False)
    return recording.with_options(options)
