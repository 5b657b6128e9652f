"""The model's poses, extended by a transform tree for frames that are not in the URDF."""

from collections.abc import Callable, Collection, Mapping
from typing import Protocol

from wrench_tools.frames.source import Chain, PoseSource, UnknownFrame, lineage
from wrench_tools.robot.poses import ModelPoses


class TreeSource(PoseSource, Protocol):
    @property
    def parents(self) -> Mapping[str, str]: ...


class ExtendedPoses:
    """A `PoseSource`. `open_tree` is called at the first frame outside the URDF, if ever."""

    def __init__(self, model: ModelPoses, open_tree: Callable[[], TreeSource] | None) -> None:
        self.model, self.timing = model, model.timing
        self._open_tree = open_tree
        self._tree: TreeSource | None = None

    @property
    def version(self) -> int:
        return self.model.version + (self._tree.version if self._tree else 0)

    def frames(self) -> Collection[str]:
        return {*self.model.frames(), *(self._tree.frames() if self._tree else ())}

    def root(self) -> str:
        return self.model.root()

    def top(self, frame: str) -> str:
        return self.model.root()

    def carrier(self, frame: str) -> str:
        """Return the frame of the link that a frame hangs from, or else of the root."""
        if self.model.link(frame) is not None or not self._open_tree:
            return self.model.prefix + self.model.require_link(frame)
        self._tree = self._tree or self._open_tree()
        if frame not in self._tree.frames():
            raise UnknownFrame(frame, "the URDF or in tf", self.frames)
        ours = (each for each in lineage(self._tree.parents, frame) if self.model.link(each))
        return next(ours, self.root())

    def chain(self, target: str, source: str) -> Chain:
        near_target, near_source = self.carrier(target), self.carrier(source)
        chain = self.model.chain(near_target, near_source)
        if self._tree and source != near_source:
            chain = chain.then(self._tree.chain(near_source, source))
        if self._tree and target != near_target:
            chain = self._tree.chain(target, near_target).then(chain)
        return chain
