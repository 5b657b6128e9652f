import pytest

from wrench_tools import Convention
from wrench_tools.config.presets import PRESETS
from wrench_tools.config.settings import Input
from wrench_tools.errors import SampleError
from wrench_tools.frames.source import Timing
from wrench_tools.pipeline.intake import Intake
from wrench_tools.pipeline.lane import MOST_WAITING, Lane
from wrench_tools.robot.poses import ModelPoses


def resolved(sibling=None, preset=None, **facts):
    intake = Intake(Input(facts, PRESETS.get(preset)), ModelPoses(Timing()), print)
    intake.declare(sibling and sibling.to_json())
    return intake.resolve("header")


def test_parameters_stand_over_the_preset_and_that_over_the_defaults():
    convention = resolved(preset="franka_stiffness", weight="tared", about="k")
    assert convention == Convention(
        "header", "k", "k", "by_robot", weight="tared", assumed=("axes", "acts_on")
    )


def test_a_preset_declares_only_what_is_confirmed():
    assert {"sign", "weight"} <= set(resolved(preset="ur").assumed)
    assert {"sign", "force_unit"} <= set(resolved(preset="ati").assumed)
    assert resolved(preset="franka_base").acts_on is None


def test_a_parameter_may_correct_what_a_sibling_only_assumes():
    convention = resolved(Convention("a", "b", assumed=("sign",)), sign="by_robot", acts_on="c")
    assert convention == Convention("a", "b", "c", "by_robot")


def test_a_preset_may_not_contradict_a_sibling():
    with pytest.raises(SampleError, match=r"input\.preset says that sign is 'by_robot'"):
        resolved(Convention("a", "a"), preset="mujoco")


def test_a_lane_is_bounded_and_counts_every_sample():
    def never(_):
        raise SampleError("no pose", "", may_arrive=True)

    lane = Lane("out", never, ModelPoses(Timing()))
    for stamp in range(MOST_WAITING + 5):
        lane.push(stamp, stamp, (), None)
    assert (len(lane.waiting), lane.tally.dropped) == (MOST_WAITING, {"no pose": 5})
    lane.rewind()
    assert lane.tally.dropped.total() == lane.tally.received
