"""The live sources share chains and remember look-ups. They must agree with plain `Pose`s."""

from math import cos, pi, sin
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from support import close, require, urdfs
from wrench_tools import Pose
from wrench_tools.frames.clock import Clock, Moment
from wrench_tools.frames.rules import PoseRules
from wrench_tools.frames.tree import FrameTree
from wrench_tools.messages import JointState, Transforms
from wrench_tools.robot import urdf
from wrench_tools.robot.poses import ModelPoses
from wrench_tools.robot.tree import Tree

MS, FRAMES = 10**6, ("base", "arm", "flange", "tcp")
PERIOD = 500 * MS  # long enough for an arm to reach any of the angles
RULES = PoseRules(max_gap=PERIOD)
frames = st.sampled_from(FRAMES)
events = st.one_of(
    st.tuples(st.just("turn"), st.floats(-1, 1)),
    st.tuples(st.just("reach"), st.sampled_from([0.5, 0.7])),
    st.tuples(st.just("ask"), st.tuples(frames, frames, st.integers(0, 8))),
)


class Model:
    def __init__(self):
        self.poses = ModelPoses(RULES, Clock(), {})

    def reach(self, x):
        text = urdfs.turntable().replace('xyz="0.5 0.0 0.3"', f'xyz="{x} 0.0 0.3"')
        self.poses.set_tree(Tree(urdf.parse(text)))

    def turn(self, stamp, angle):
        self.poses.add(JointState(stamp, ("turn",), [angle]))


class Transformed:
    def __init__(self, kind=FrameTree):
        self.poses = kind(RULES, Clock(), {})
        self._add(0, "flange", "tcp", (0, 0, 0.2), pi / 2)

    def reach(self, x):
        self._add(0, "arm", "flange", (x, 0, 0.3), 0)

    def turn(self, stamp, angle):
        self._add(stamp, "base", "arm", (0, 0, 0), angle)

    def _add(self, stamp, parent, child, xyz, yaw):
        pose = (*xyz, 0, 0, sin(yaw / 2), cos(yaw / 2))
        self.poses.add(Transforms([(stamp, parent, child, pose)], static=not stamp))


class Tf(Transformed):
    def __init__(self):
        from wrench_tools.nodes.tf2_tree import Tf2Tree

        super().__init__(Tf2Tree)


def plainly(target, source, angle, reach):
    base_T = {"base": Pose(), "arm": Pose.from_xyz_rpy(rpy=(0, 0, angle))}
    base_T["flange"] = base_T["arm"] @ Pose(position=(reach, 0, 0.3))
    base_T["tcp"] = base_T["flange"] @ Pose.from_xyz_rpy((0, 0, 0.2), (0, 0, pi / 2))
    pose = base_T[target].inverse() @ base_T[source]
    return (*pose.rotation.flat, *pose.position)


@pytest.mark.parametrize("kind", [Model, Transformed, Tf])
def test_any_order_of_poses_changes_and_questions(kind):
    if kind is Tf:
        require("tf2")

    @given(st.lists(events, min_size=10, max_size=40))
    def check(story):
        source, angles, reach = kind(), [], 0.5
        source.reach(reach)
        for what, value in [("turn", 0.3), *story]:
            if what == "turn":
                angles.append(value)
                source.turn(PERIOD * len(angles), value)
            elif what == "reach":
                source.reach(reach := value)
            else:
                *pair, back = value  # in half periods; 0 asks for the latest
                half = max(0, 2 * len(angles) - 2 - back)
                angle = (angles[half // 2] + angles[(half + 1) // 2]) / 2
                moment = Moment(PERIOD // 2 * (half + 2), 0, is_unstamped=not back)
                found = source.poses.chain(*pair).at(moment)
                close(found, plainly(*pair, angle, reach), 1e-7)

    check()


def test_a_repeated_transform_does_not_rebuild_tf2():
    require("tf2")
    source = Tf()
    source.turn(10 * MS, 0.3)
    chain, version = source.poses.chain("base", "arm"), source.poses.version
    source.turn(10 * MS, 0.4)
    close(chain.at(Moment(10 * MS, 0)), plainly("base", "arm", 0.3, 0))
    assert source.poses.version == version


@given(st.lists(st.floats(-3, 3), min_size=3, max_size=12), st.integers(0, 2))
def test_poses_that_were_read_ahead_are_those_of_single_look_ups(angles, known):
    ahead, plain, coming = Transformed(), Transformed(), Transformed()
    coming.poses = SimpleNamespace(add=(messages := []).append)
    for source in (ahead, plain):
        source.reach(0.5)
        source.turn(PERIOD, 0.3)
    for k, angle in enumerate(angles, 2):
        coming.turn(k * PERIOD, angle)
    for message in messages[:known]:
        ahead.poses.add(message)
    times = np.arange(PERIOD, (len(angles) + 1) * PERIOD, PERIOD // 3)
    chain = ahead.poses.chain("tcp", "base")
    ahead.poses.read_ahead(messages[known:], times)
    chain._compute = None  # so that no answer can come from a single look-up
    for source, rest in ((ahead, messages[known:]), (plain, messages)):
        for message in rest:
            source.poses.add(message)
    for time in times.tolist():
        close(chain.at_time(time), plain.poses.chain("tcp", "base").at_time(time), 1e-7)
