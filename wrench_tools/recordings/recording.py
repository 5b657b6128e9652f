"""Any files, bags or tables, as one run of scenes."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path

from wrench_tools.errors import import_optional
from wrench_tools.files import naming
from wrench_tools.recordings import tables
from wrench_tools.recordings.bags import Bag, is_bag
from wrench_tools.recordings.options import Options
from wrench_tools.robot.scene import Scene


class Recording(ExitStack):
    """Use it in a `with`. `size` counts the wrenches; `notes` says what was amiss."""

    def __init__(self, paths: Sequence[str], options: Options) -> None:
        super().__init__()
        self.notes: list[str] = []
        self._options = options
        files = [Path(path).expanduser() for path in paths]
        for file in files:
            with naming(file):
                file.stat()
        with ExitStack() as stack:
            self._bags = [Bag(file, options, self.notes, stack) for file in files if is_bag(file)]
            self._tables = tables.paired(
                [tables.read_table(file, options) for file in files if not is_bag(file)], options
            )
            self.enter_context(stack.pop_all())
        self.size = sum(bag.size for bag in self._bags)
        self.size += sum(len(table.wrench.stamps) for table in self._tables if table.wrench)

    @property
    def unreadable(self) -> int:
        return sum(bag.unreadable for bag in self._bags)

    def scenes(self) -> Iterator[Scene]:
        """Yield the scenes, under a progress bar if there is a terminal and it takes a while."""
        tqdm = import_optional("tqdm", "pip install tqdm").tqdm
        sources = [bag.scenes() for bag in self._bags]
        sources += [tables.scenes(table, self._options) for table in self._tables]
        with tqdm(
            total=self.size, unit=" wrenches", unit_scale=True, disable=None, leave=False
        ) as bar:
            for source in sources:
                for scene in source:
                    yield scene
                    bar.update(len(scene.stamps))
