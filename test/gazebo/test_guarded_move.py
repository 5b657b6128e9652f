"""The tour's guarded move, against flags that a healthy Gazebo run never shows."""

from types import SimpleNamespace

import pytest

from support import require

require("rclpy")
from wrench_tools.demo import program
from wrench_tools.demo.story import Step


class Arm(program.Program):
    is_lowering = False

    def be_pushed(self):
        yield

    def move(self, pose):
        yield

    def start_lowering(self):
        self.is_lowering = True

    def halt(self):
        self.is_lowering = False

    def go_on(self, ticks, **flags):
        vars(self.transformer).update(flags)
        for _ in range(ticks):
            self.time += 0.01
            next(self.running)


@pytest.fixture
def arm(monkeypatch):
    """An arm that has just started to lower the part."""
    client = SimpleNamespace(touch=False, ready=True, call=lambda service: iter(()))
    monkeypatch.setattr(program, "TransformerClient", lambda node: client)
    arm = Arm(None)
    arm.running = arm.run()
    while not arm.is_lowering:
        arm.go_on(1)
    return arm


def test_the_arm_stands_still_for_as_long_as_ready_is_false(arm):
    for _ in range(100):
        arm.go_on(1, ready=False)
        assert (arm.is_lowering, arm.step) == (False, Step.TOUCH_DOWN)
    arm.go_on(40, ready=True)
    assert arm.is_lowering


def test_a_touch_stops_the_arm_from_the_first_sample(arm):
    arm.go_on(1, touch=True)
    assert not arm.is_lowering


def test_only_a_touch_that_lasts_ends_the_move(arm):
    arm.go_on(40)
    arm.go_on(1, touch=True)
    assert not arm.is_lowering
    arm.go_on(100, touch=False)
    assert arm.is_lowering
    arm.go_on(40, touch=True)
    assert (arm.is_lowering, arm.step) == (False, Step.LET_GO)
