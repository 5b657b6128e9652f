import numpy as np

from support import urdfs
from support.rods import STEEL
from wrench_tools.frames.clock import Clock
from wrench_tools.frames.rules import PoseRules
from wrench_tools.messages import JointState
from wrench_tools.robot import urdf
from wrench_tools.robot.poses import ModelPoses
from wrench_tools.robot.tree import Tree
from wrench_tools.rod.follower import RodFollower

MS = 10**6


def test_it_takes_longer_steps_when_late_and_skips_ahead_when_hopelessly_so():
    oddities = {}
    poses, clock = ModelPoses(PoseRules(), Clock(), oddities), iter(range(5 * MS, 10**12, 5 * MS))
    poses.set_tree(Tree(urdf.parse(urdfs.turntable())))
    gravity = (0, 0, -9.81), ""
    follower = RodFollower(STEEL, "flange", poses, Clock(), oddities, gravity, 4 * MS, 20 * MS)

    def strides_after(count):
        for _ in range(count):
            poses.add(JointState(next(clock), ("turn",), [0.0]))
        stamps = [stamp for stamp, _ in follower.follow(1e9)]
        return set(np.diff(stamps) // MS)

    strides_after(20)
    assert (strides_after(10), oddities) == ({4}, {})
    assert strides_after(100) == {4, 16}
    assert "longer steps" in oddities["behind"]
    assert strides_after(400) == set()
    assert "skips ahead" in str(follower.tally.errors["behind"])
    strides_after(1)
    assert strides_after(10) == {4}
    assert "fell behind" in oddities["rod restarted"]
