"""The manual's pages, the commands in them, and who runs each command."""

import re
import shlex
import textwrap
from fnmatch import fnmatchcase

from support import ROOT

README = ROOT / "README.md"
PAGES = [README, *sorted((ROOT / "docs").glob("*.md"))]

# Each command of the manual must match a pattern in one of these three. The first match counts.

# Not run from the manual. The value is the reason, or the test file that covers the command.
ELSEWHERE = {
    "wrench-tools demo*": "test/cli/test_verbs.py",
    "ros2 launch wrench_tools demo.launch.py*": "test/launching/test_demo_launch.py",
    "ros2 launch wrench_tools gazebo.launch.py*": "test/launching/test_gazebo_launch.py",
    "ROS_DOMAIN_ID=88 ros2 *": "test/gazebo/test_three_steps.py",
    "ros2 launch wrench_tools hand_guiding.launch.py*": "test/launching/test_controllers.py",
    "ROS_DOMAIN_ID=* ros2 topic pub -r *": "test/launching/test_controllers.py",
    "colcon build*": "test/support/installed.py",
    "source install/setup.bash": "test/support/installed.py",
    "make demo": "test/cli/test_verbs.py",
    "make demo-kilted": "it needs other wheels, and .ci/run runs it",
    "make test": "it runs this suite",
    "make test-humble": "it runs this suite",
    "make test-gazebo": "it runs test/gazebo",
    "make setup": "it needs the network",
    "make lint": "it is no part of the product, and .ci/run runs it",
    "make bench": "it takes many minutes",
    ".ci/run": "it runs this suite",
    "python benchmarks/*": "a benchmark needs an idle machine",
    "sudo apt install *": "it needs the network and root",
    "*pip install *": "it needs the network, and changes the environment",
    "rosdep install *": "it needs the network and root",
    "ros2 wrench plan tour --frame tool0 *": "test/nodes/test_plan_live.py",
    "ros2 action send_goal": "test/robot/test_planning.py",
    "ros2 bag *": "rosbag2 is no dependency; the tests write their bags with rosbags",
    "ros2 topic echo --csv": "test/recordings/test_joint_tables.py",
    "wrench-tools transform": "only the verb's name",
}
# Run by test/launching/test_manual_on_nodes.py.
ON_NODES = [
    "ros2 wrench plan tour --frame sensor *",
    "ros2 wrench * --live*",
    "ros2 launch wrench_tools cell.launch.py *",
    "ros2 run wrench_tools *",
    "ros2 param *",
    "ros2 service call *",
    "ros2 topic echo *",
    "ros2 topic pub --once *",
]
# Run by test/test_docs.py, on the files that it makes.
VERBS = ["wrench-tools *", "ros2 wrench *"]

_BLOCK = re.compile(r"^ *```([^\n]*)\n(.*?)^ *```$", re.DOTALL | re.MULTILINE)
_PROGRAMS = r"(?:wrench-tools|ros2|make|pip|colcon|rosdep|python3?|sudo|apt|gz|rviz2)"
_INLINE = re.compile(rf"({_PROGRAMS} .*|\.ci/run)")
_NO_COMMAND = re.compile(r".*(…|VERB).*|ros2 \w+")


def blocks(page):
    """Return the label and the text of each fenced block."""
    return [(label, textwrap.dedent(text)) for label, text in _BLOCK.findall(page.read_text())]


def examples(page, label):
    return [text for found, text in blocks(page) if found == label]


def prose(page):
    return _BLOCK.sub("", page.read_text())


def commands(page):
    """Return the commands of the shell blocks in their order, and then those in the text."""
    scripts = [text for label, text in blocks(page) if re.match(r"(ba)?sh\b|shell", label)]
    lines = "".join(scripts).replace("\\\n", " ").splitlines()
    spans = [" ".join(each.split()) for each in re.findall(r"`([^`]+)`", prose(page))]
    lines += [each for each in spans if _INLINE.fullmatch(each) and not _NO_COMMAND.fullmatch(each)]
    parts = [shlex.split(part, comments=True) for line in lines for part in line.split("&&")]
    return [shlex.join(words) for words in parts if words]


def runner(command):
    """Return the list above that has this command, or None."""
    for patterns in (ELSEWHERE, ON_NODES, VERBS):
        if any(fnmatchcase(command, each) for each in patterns):
            return patterns
    return None


def commands_for(patterns, *pages):
    return [each for page in pages for each in commands(page) if runner(each) is patterns]
