"""`flexible_tool`: the wrench and the shape of a rod on the moving robot, predicted live."""

import numpy as np

from wrench_tools.config.settings import nanoseconds
from wrench_tools.errors import Cause, WrenchToolsError
from wrench_tools.files import naming
from wrench_tools.messages import JointState, Transforms
from wrench_tools.nodes.pose_node import PoseNode
from wrench_tools.nodes.rod_convention import rod_convention
from wrench_tools.nodes.rod_markers import RodMarkers
from wrench_tools.nodes.wrench_publisher import WrenchPublisher
from wrench_tools.rod.follower import RodFollower
from wrench_tools.rod.rod import Rod
from wrench_tools.rod.stepper import Stepper
from wrench_tools.stages.base.events import TimeWentBack
from wrench_tools.stages.base.results import Label, WrenchResult

_PERIOD = 0.02


class FlexibleToolNode(PoseNode):
    def __init__(self) -> None:
        super().__init__("flexible_tool")
        values = self.values
        self._frame = frame = values["mount_frame"].strip().lstrip("/")
        if not (frame and values["rod_file"]):
            raise WrenchToolsError(f"set {'rod_file' if frame else 'mount_frame'}")
        with naming("rod_file"):
            rod = Rod.from_file(values["rod_file"])
        if not rod.damping:
            self.node.get_logger().warning("the rod has no damping, so it will swing for ever")
        self.open_poses(needs_root=True)
        self._output = WrenchPublisher(self.node, "mount")
        self._markers = RodMarkers(self.node, frame, 2 * max(rod.radius))
        steps = nanoseconds(values["step"]), nanoseconds(values["inertia_step"])
        gravity = self.poses.settings.gravity, self.poses.settings.gravity_frame
        self._follower = RodFollower(
            rod, frame, self.poses.source, self.clock, self.notices, gravity, *steps
        )
        self._mass, self._judged = rod.mass, 0
        self._describe()
        self.health.tallies.append(self._follower.tally)
        self.health.details = {"swing": "0.0000 m"}

    def add(self, message: object) -> None:
        if isinstance(message, Transforms | JointState):
            self.poses.add(message)  # the rod follows the poses at each tick
        elif isinstance(message, TimeWentBack):
            self._follower.forget("time went back")

    def _describe(self) -> None:
        self._robot = self.poses.description
        link = self._frame.removeprefix(self.poses.settings.frame_prefix)
        convention, self._doubt = rod_convention(
            self._frame, link, self._robot, self._mass, self.values["mount_mass"]
        )
        self._label = Label(self._frame, convention, {"predicted": True})
        self._output.announce(self._label)

    def work(self) -> None:
        follower = self._follower
        if self._robot is not self.poses.description:
            self._describe()
        if self._doubt:
            self.health.report(Cause.ASSUMED_WEIGHT, self._doubt)
        for stamp, wrench in follower.follow(_PERIOD):
            self._output.publish(WrenchResult("mount", stamp, 0, self._label, wrench))
        self.loop.tick_within(0.001 if follower.is_behind else _PERIOD)
        if follower.stepper and abs(follower.stamp - self._judged) > nanoseconds(1.5 * _PERIOD):
            self._judged = follower.stamp
            self._judge(follower.stepper)

    def _judge(self, stepper: Stepper) -> None:
        try:
            rest = self._follower.rest()
        except WrenchToolsError as error:
            self.health.report(Cause.NO_RESTING_SHAPE, error)
            return
        posture, limit = stepper.posture, self.values["swing_limit"]
        now = float(np.linalg.norm(posture.tip - rest.posture.tip))
        swing = max(now, rest.coming_swing(posture.q, stepper.rates))
        self.health.details = {"swing": f"{swing:.4f} m"}
        if too_far := 0 < limit < swing:
            self.health.report(
                Cause.SWING, f"the tip will swing {swing:.3f} m; swing_limit is {limit:g}"
            )
        self._markers.draw(self._judged, posture, rest.posture, too_far)
