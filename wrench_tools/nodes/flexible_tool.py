"""`flexible_tool`: the wrench and the shape of a rod on the moving robot, predicted live."""

import numpy as np

from wrench_tools.config.settings import Gravity, Output, nanoseconds
from wrench_tools.errors import WrenchToolsError
from wrench_tools.files import naming
from wrench_tools.nodes.rod_convention import rod_convention
from wrench_tools.nodes.rod_markers import RodMarkers
from wrench_tools.nodes.wrench_node import PosedNode
from wrench_tools.nodes.wrench_output import WrenchOutput
from wrench_tools.rod.follower import RodFollower
from wrench_tools.rod.rod import Rod
from wrench_tools.rod.stepper import Stepper
from wrench_tools.spatial.flat import Six

_PERIOD = 0.02
_NOTES: dict[str, object] = {"predicted": True}


class FlexibleToolNode(PosedNode):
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
        poses = self.pose_inputs.open(needs_root=True)
        self._output = WrenchOutput(self.node, Output("mount", frame, frame), poses)
        self._markers = RodMarkers(self.node, frame, 2 * max(rod.radius))
        steps = nanoseconds(values["step"]), nanoseconds(values["inertia_step"])
        self._follower = RodFollower(rod, frame, poses, Gravity.of(values), *steps, self._send)
        self._mass, self._swing, self._judged = rod.mass, 0.0, 0
        self._describe()
        self.health.tallies.append(self._follower.tally)
        self.health.details = lambda: {"swing": f"{self._swing:.4f} m"}
        self.clock.on_rewind.append(lambda: self._follower.forget("time went back"))
        self.chores.append(self._follow)

    def _describe(self) -> None:
        self._robot = self.pose_inputs.robot
        link = self._frame.removeprefix(self.values["frame_prefix"].lstrip("/"))
        convention, self._doubt = rod_convention(
            self._frame, link, self._robot, self._mass, self.values["mount_mass"]
        )
        self._publish = self._output.connect(convention, _NOTES)

    def _send(self, stamp: int, wrench: Six) -> None:
        self._publish(stamp, stamp, wrench)

    def _follow(self) -> None:
        follower = self._follower
        if self._robot is not self.pose_inputs.robot:
            self._describe()
        if self._doubt:
            self.health.report("assumed weight", self._doubt)
        follower.follow(_PERIOD)
        self.loop.tick_within(0.001 if follower.is_behind else _PERIOD)
        if follower.stepper and abs(follower.stamp - self._judged) > nanoseconds(1.5 * _PERIOD):
            self._judged = follower.stamp
            self._judge(follower.stepper)

    def _judge(self, stepper: Stepper) -> None:
        try:
            rest = self._follower.rest()
        except WrenchToolsError as error:
            self.health.report("no resting shape", error)
            return
        posture, limit = stepper.posture, self.values["swing_limit"]
        now = float(np.linalg.norm(posture.tip - rest.posture.tip))
        self._swing = max(now, rest.coming_swing(posture.q, stepper.rates))
        if too_far := 0 < limit < self._swing:
            self.health.report(
                "swing", f"the tip will swing {self._swing:.3f} m; swing_limit is {limit:g}"
            )
        self._markers.draw(self._judged, posture, rest.posture, too_far)
