"""The Python names, the entry points and the launch arguments of interface.yaml."""

import inspect
import runpy
from importlib.metadata import EntryPoint
from inspect import Parameter

import pytest

import wrench_tools
from support import ROOT, require, urdfs
from support.released import RELEASED, SAMPLES
from wrench_tools import Convention, Payload, Pipeline, Pose, Robot, Rod, Twist, Wrench, check_power

ROBOT, ROD = Robot.from_urdf(urdfs.two_links()), Rod.from_file(SAMPLES / "rod.yaml")
MOVE = [0, 0.2], Pose(position=[(0, 0, 0), (0, 0.01, 0)])
OBJECTS = [Convention("a", "a"), Payload("a", 1, (0, 0, 0)), Pose(), ROBOT, ROD, Twist(), Wrench()]
CONFIG = {"target_frames": ["a"]}
OBJECTS.append(Pipeline(CONFIG))
CALLS = {
    "Pipeline.add_wrench": lambda: Pipeline(CONFIG).add_wrench(1, "a", Wrench())[0],
    "Pipeline.tare": lambda: Pipeline(CONFIG).tare(),
    "check_power": lambda: check_power(Pose.__matmul__),
    "Rod.sag": ROD.sag,
    "Rod.simulate": lambda: ROD.simulate(*MOVE, step=0.01, settle=0.05),
    "Rod.shape_move": lambda: ROD.shape_move(*MOVE, step=0.01, settle=0.05),
    "Wrench.line_of_action": Wrench().line_of_action,
    "Robot.check": lambda: ROBOT.check()[0],
    "Robot.equations": ROBOT.equations,
    "Robot.estimate_wrench": lambda: ROBOT.estimate_wrench((0, 1), (0, 0), "hand"),
    "Robot.largest_force": lambda: ROBOT.largest_force((0, 1), "hand", (1, 0, 0)),
}


def check_call(function, released):
    """Each call that the released signature allowed must still bind to the same arguments."""
    signature = inspect.signature(function)
    words = [word for word in released.strip("()").split(", ") if word]
    if words and words[-1].startswith("**"):
        assert Parameter.VAR_KEYWORD in [each.kind for each in signature.parameters.values()]
        words.pop()
    by_position = [word.rstrip("=") for word in words[: [*words, "*"].index("*")]]
    assert list(signature.bind_partial(*by_position).arguments) == by_position
    signature.bind(**{word.rstrip("="): None for word in words if word != "*"})
    signature.bind(**{word: None for word in words if word != "*" and not word.endswith("=")})


@pytest.mark.parametrize(
    "changed",
    [lambda b=0, a=0, c=0: 0, lambda a, b, c=0: 0, lambda a, b=0: 0, lambda a, b=0, c=0, *, d: 0],
    ids=["order", "lost default", "lost argument", "new argument"],
)
def test_the_check_notices_a_changed_signature(changed):
    check_call(lambda a, b=0, new=0, c=0: 0, "(a, b=, *, c=)")
    with pytest.raises((AssertionError, TypeError)):
        check_call(changed, "(a, b=, *, c=)")


@pytest.mark.parametrize("name", RELEASED["python"])
def test_an_exported_name_keeps_its_members_and_arguments(name):
    assert name in wrench_tools.__all__
    exported, released = getattr(wrench_tools, name), RELEASED["python"][name]
    if "call" in released:
        check_call(exported, released["call"])
    instance = next((each for each in OBJECTS if type(each) is exported), None)
    for attribute in released.get("attributes", []):
        assert not callable(getattr(instance, attribute)), attribute
    for method, arguments in released.get("methods", {}).items():
        check_call(getattr(instance, method), arguments)


@pytest.mark.parametrize("call", RELEASED["results"])
def test_a_result_keeps_its_attributes(call):
    result = CALLS[call]()
    assert [name for name in RELEASED["results"][call] if not hasattr(result, name)] == []


@pytest.mark.parametrize("call", RELEASED["tuples"])
def test_a_tuple_keeps_its_fields_in_order(call):
    if call == "Robot.equations":
        require("sympy")
    assert list(CALLS[call]()._fields) == RELEASED["tuples"][call]


def test_the_entry_points_are_installed_and_lead_to_functions(monkeypatch):
    require("setuptools")
    declared = {}
    monkeypatch.chdir(ROOT)
    monkeypatch.setattr("setuptools.setup", lambda **given: declared.update(given["entry_points"]))
    runpy.run_path("setup.py")
    for group, names in RELEASED["entry_points"].items():
        targets = dict(line.replace(" ", "").split("=") for line in declared[group])
        assert set(names) <= set(targets)
        if group == "console_scripts":  # the others need ros2cli, and test/launching runs them
            assert all(callable(EntryPoint(n, targets[n], group).load()) for n in names)


@pytest.mark.parametrize("file", RELEASED["launch"])
def test_a_launch_file_keeps_its_arguments(file):
    require("launch")
    description = runpy.run_path(str(ROOT / "launch" / file))["generate_launch_description"]()
    defaults = {each.name: each.default_value for each in description.get_launch_arguments()}
    assert set(RELEASED["launch"][file]) <= set(defaults)
    assert None not in defaults.values()
