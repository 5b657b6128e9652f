from math import sin
from types import SimpleNamespace

import pytest

from support import close
from support.wrist import MS, Wrist
from wrench_tools import Convention, Pipeline, Wrench
from wrench_tools.config.presets import PRESETS
from wrench_tools.errors import SampleError
from wrench_tools.frames.rules import PoseRules
from wrench_tools.messages import ConventionText
from wrench_tools.stages.base.events import TimeWentBack


def resolved(announced=None, **given):
    stage = Pipeline({"target_frames": ["base"], "input": given}).stages[0]
    stage.on_event(ConventionText(announced and announced.to_json()))
    return stage.convention("header")


def test_parameters_stand_over_the_preset_and_that_over_the_defaults():
    convention = resolved(preset="franka_stiffness", weight="tared", about="k")
    assert convention == Convention(
        "header", "k", "k", "by_robot", weight="tared", assumed=("axes", "acts_on")
    )


def test_a_preset_declares_only_what_is_confirmed():
    assert {"sign", "weight"} <= set(resolved(preset="ur").assumed)
    assert "force_unit" in resolved(preset="ati").assumed
    unconfirmed = {name for name in PRESETS if "sign" in resolved(preset=name).assumed}
    assert unconfirmed == {"ur", "kuka_lbr", "robotiq"}
    assert resolved(preset="ati").sign == "on_robot"
    assert resolved(preset="franka_base").acts_on is None


def test_a_parameter_may_correct_what_a_convention_topic_only_assumes():
    convention = resolved(Convention("a", "b", assumed=("sign",)), sign="by_robot", acts_on="c")
    assert convention == Convention("a", "b", "c", "by_robot")


def test_a_preset_may_not_contradict_a_convention_topic():
    with pytest.raises(SampleError, match=r"input\.preset says that sign is 'by_robot'"):
        resolved(Convention("a", "a"), preset="mujoco")


def test_a_queue_is_bounded_and_counts_every_sample():
    pipeline = Pipeline({"target_frames": ["base"], "tf_timeout": 60})
    for stamp in range(1, PoseRules.most_waiting + 6):
        pipeline.add_wrench(stamp, "sensor", Wrench())
    assert pipeline.dropped == {"unknown frame": 5}
    pipeline._core.add(TimeWentBack())
    assert sum(pipeline.dropped.values()) == PoseRules.most_waiting + 5


def test_a_change_of_parameters_keeps_the_delay_of_the_convention_topic(tmp_path):
    pipeline = Wrist(tmp_path, payload_file="", target_frames=["base"]).pipeline
    pipeline.add_message(SimpleNamespace(data=Convention("tool", "tool").to_json(delay=0.02)))
    for k in range(1, 60):
        if k == 30:
            pipeline.set_parameters({"touch.force": 50.0})
        pipeline.add_joint_state(k * 5 * MS, {"tilt": k / 100})
        results = pipeline.add_wrench(k * 5 * MS, "tool", Wrench((0, 0, 20)))
    close(results[-1].wrench.force[0], 20 * sin(0.55))
