from hypothesis import given
from hypothesis import strategies as st

from support import close
from wrench_tools import Convention, Pose, Wrench
from wrench_tools.frames.source import Chain, FixedChain
from wrench_tools.stages.base.route import Route

vectors = st.tuples(*[st.floats(-5, 5)] * 3)
placements = st.fixed_dictionaries(
    dict.fromkeys("abc", st.builds(Pose.from_xyz_rpy, vectors, vectors))
)


class Moving(Chain):
    def __init__(self, pose):
        self.pose = pose

    def at(self, moment):
        return self.pose


class Placed:
    has_positions = True

    def __init__(self, world_T, fixed):
        self.world_T, self.fixed = world_T, fixed

    def chain(self, target, source):
        pose = self.world_T[target].inverse() @ self.world_T[source]
        numbers = (*pose.rotation.flat, *pose.position)
        return FixedChain(numbers) if self.fixed else Moving(numbers)


@given(placements, st.booleans(), st.tuples(*[st.sampled_from("abc")] * 4), vectors, vectors)
def test_every_route_agrees_with_the_way_through_the_world(world_T, fixed, frames, force, torque):
    def placed(axes, about):
        return Pose(world_T[axes].rotation, world_T[about].position)

    route = Route(Placed(world_T, fixed), Convention(*frames[:2]), frames[2:])
    known = placed(*frames[2:]).inverse() @ placed(*frames[:2]) @ Wrench(force, torque)
    close(route.follow((*force, *torque), None), known.as_vector("force_torque"))
