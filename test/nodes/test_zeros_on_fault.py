"""However a running output falls silent, its last message is a zero."""

import signal

import pytest

from support import require

require("rclpy")
from rcl_interfaces.msg import Parameter
from rcl_interfaces.srv import SetParametersAtomically

from support.cell import TRANSFORMER, Cell
from support.rig import six

OUTPUT = {"axes": "tcp", "about": "tcp", "dead_band": [1.0, 0.1]}


def remove(cell, _node):
    unset = [Parameter(name=f"outputs.guide.{each}") for each in OUTPUT]
    request = SetParametersAtomically.Request(parameters=unset)
    service = f"{TRANSFORMER}/set_parameters_atomically"
    assert cell.rig.call(SetParametersAtomically, service, request, cell.step).result.successful


def stop_by(number):
    return lambda _cell, node: node.popen.send_signal(number)


@pytest.mark.parametrize(
    ("fault", "goes_on"),
    [
        (lambda *_: None, False),
        (remove, True),
        (stop_by(signal.SIGINT), True),
        (stop_by(signal.SIGHUP), True),
    ],
    ids=["silence", "removal", "ctrl-c", "hang-up"],
)
def test_the_last_message_is_a_zero(rig, fault, goes_on):
    cell = Cell(rig, "model")
    node, messages = (
        cell.start(target_frames=["base"], outputs={"guide": OUTPUT}),
        cell.output("guide"),
    )
    rig.until(lambda: messages and any(six(messages[-1])), cell.step)
    assert rig.convention(f"{TRANSFORMER}/guide/wrench")["on_fault"] == "zero"
    fault(cell, node)
    if goes_on:
        rig.until(lambda: not rig.node.count_publishers(f"{TRANSFORMER}/guide/wrench"), cell.step)
    rig.until(lambda: not any(six(messages[-1])))
    assert messages[-1].header.frame_id == "tcp"


def test_a_node_that_starts_without_a_sensor_sends_zeros(rig):
    """After a crash, the controller still holds the last wrench of the node before."""
    cell = Cell(rig, "model")
    cell.start(outputs={"guide": OUTPUT, "frameless": {"dead_band": [1.0, 0.1]}})
    by_frame = {"tcp": cell.output("guide"), "": cell.output("frameless")}
    rig.until(lambda: all(by_frame.values()))
    for frame, messages in by_frame.items():
        assert (messages[0].header.frame_id, any(six(messages[0]))) == (frame, False)


@pytest.mark.parametrize("burst", [1, 10], ids=["a slow simulation", "a driver's bursts"])
def test_samples_that_come_slower_than_their_stamps_get_no_zeros_between(rig, burst):
    cell = Cell(rig, "model")
    cell.start(outputs={"guide": OUTPUT})
    messages = cell.output("guide")

    def step():
        for _ in range(burst):
            cell.step()

    def are_last_pushes():
        return len(messages) > 6 * burst and all(any(six(m)) for m in messages[-6 * burst :])

    rig.until(are_last_pushes, step, timeout=30, period=0.3)
    rig.until(lambda: not any(six(messages[-1])))
