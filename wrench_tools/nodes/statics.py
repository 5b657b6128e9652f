"""`wrench_statics`: the joint torques of gravity, of motion and of the contact."""

from importlib.util import find_spec

import numpy as np
from sensor_msgs.msg import JointState

from wrench_tools import cdr
from wrench_tools.config.settings import Input, Output
from wrench_tools.errors import WrenchToolsError
from wrench_tools.nodes import topics
from wrench_tools.nodes.loop import raw_sender
from wrench_tools.nodes.wrench_node import WrenchNode
from wrench_tools.nodes.wrench_output import WrenchOutput
from wrench_tools.pipeline.compensation import compensated
from wrench_tools.pipeline.estimator import Estimator
from wrench_tools.pipeline.statics import Statics
from wrench_tools.robot.extended_poses import ExtendedPoses
from wrench_tools.spatial.arrays import Array


class StaticsNode(WrenchNode):
    def __init__(self) -> None:
        super().__init__("wrench_statics")
        self._publish = {
            name: raw_sender(topics.offer(self.node, JointState, f"~/{name}"))
            for name in ("gravity", "coriolis", "external", "holding")
        }
        self._model = self.pose_inputs.open_model(lambda state: statics.push_joint_state(state))
        has_tf = self.values["pose_source"] == "tf2" and find_spec("tf2_py")
        poses = ExtendedPoses(self._model, self.pose_inputs.open_tf if has_tf else None)
        acts_on = Input.of(self.values).facts.get("acts_on", "")
        self._statics = statics = Statics(poses, self.settings, acts_on, self._send)
        self.listen(poses, statics.wrench_lane.push)
        self.add_lanes(statics.joint_lane, statics.wrench_lane)
        self.health.tallies.append(statics.coriolis)
        if link := self.values["estimate.link"].lstrip("/"):
            self._estimate(link, poses)
        self.chores += [self._warn_of_loads, self._warn_of_doubts]
        self._loads: dict[str, list[Array]] = {"gravity": [], "holding": []}
        self._loads_version = self._model.version

    def _estimate(self, link: str, poses: ExtendedPoses) -> None:
        if not self.values["estimate.effort_is_torque"]:
            raise WrenchToolsError(
                "estimate.link is set, but estimate.effort_is_torque is false. Set it to true if "
                "JointState.effort is the joints' whole torque; on a UR it is current"
            )
        topic = WrenchOutput(self.node, Output("estimated", link, link), poses)
        self._statics.estimator = estimator = Estimator(
            self._model, link, lambda convention: topic.connect(convention, {"estimated": True})
        )
        self.health.tallies.append(estimator.tally)

    def _warn_of_doubts(self) -> None:
        if self._statics.doubt:
            self.health.report("assumed link", self._statics.doubt)
        given, tared = self.intake.convention, "tare" in self.compensator.notes
        if given and compensated(given, self.settings, tared=tared).weight == "tared":
            self.health.report(
                "tared input",
                "the wrench was zeroed in one pose, so the torques are right in that pose only",
            )

    def _send(self, name: str, stamp: int, q: Array, torques: Array) -> None:
        tree = self._model.tree
        frame = self._model.prefix + tree.root
        self._publish[name](
            cdr.write_efforts(stamp, frame, tree.joints, q.tolist(), torques.tolist())
        )
        if name in self._loads:
            self._loads[name].append(torques)

    def _warn_of_loads(self) -> None:
        """Judge every sample since the last tick; without a wrench, gravity is the whole load."""
        loads = self._loads["holding"] or self._loads["gravity"]
        version, self._loads_version = self._loads_version, self._model.version
        self._loads = {"gravity": [], "holding": []}
        if not loads or version != self._model.version:
            return
        tree, peaks = self._model.tree, np.abs(loads).max(axis=0)
        near = [
            f"{name!r} needs {peak:.1f} of its {limit:g} ({peak / limit:.0%})"
            for name, peak, limit in zip(tree.joints, peaks, tree.effort_limits, strict=True)
            if peak / limit > self.values["effort_warning"]
        ]
        if near:
            self.health.report("near the effort limit", ", ".join(near))
