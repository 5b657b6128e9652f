"""The model's poses, extended by tf for frames that are not in the URDF."""

from collections.abc import Collection

from wrench_tools.frames.lineage import lineage
from wrench_tools.frames.source import Chain, PoseSource, UnknownFrame
from wrench_tools.frames.tree import FrameTree
from wrench_tools.robot.poses import ModelPoses


class ExtendedPoses(PoseSource):
    """`needs_tf` turns true at the first frame outside the URDF. Until then tf may stay unread."""

    def __init__(self, model: ModelPoses, tf: FrameTree | None) -> None:
        self.model, self._tf, self.needs_tf = model, tf, False

    @property
    def version(self) -> int:
        return self.model.version + (self._tf.version if self._tf else 0)

    def frames(self) -> Collection[str]:
        return {*self.model.frames(), *(self._tf.frames() if self._tf else ())}

    def root(self) -> str:
        return self.model.root()

    def carrier(self, frame: str) -> str:
        """Return the frame of the link that a frame hangs from, or else of the root."""
        if self.model.link(frame) is not None or self._tf is None:
            return self.model.prefix + self.model.require_link(frame)
        self.needs_tf = True
        if frame not in self._tf.frames():
            raise UnknownFrame(frame, "the URDF or in tf", self)
        links = (each for each in lineage(self._tf.parents, frame) if self.model.link(each))
        return next(links, self.root())

    def chain(self, target: str, source: str) -> Chain:
        near_target, near_source = self.carrier(target), self.carrier(source)
        chain = self.model.chain(near_target, near_source)
        if self._tf and source != near_source:
            chain = chain.then(self._tf.chain(near_source, source))
        if self._tf and target != near_target:
            chain = self._tf.chain(target, near_target).then(chain)
        return chain
