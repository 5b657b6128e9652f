"""Run the demo's nodes, and draw what they publish. Usage: draw_demo.py PICTURE.png"""

import io
import os
import sys
from collections import defaultdict
from pathlib import Path

import numpy as np
from geometry_msgs.msg import WrenchStamped
from rclpy.node import Node
from sensor_msgs.msg import JointState
from std_msgs.msg import String

from wrench_tools import Robot, cdr, demo
from wrench_tools.demo import truth
from wrench_tools.demo.processes import commands, running
from wrench_tools.demo.steps import Step
from wrench_tools.nodes import topics
from wrench_tools.nodes.loop import Loop
from wrench_tools.nodes.main import ros
from wrench_tools.offline.plots import figure


def record():
    os.environ.update(demo.isolation(demo.spare_domain(os.getpid())))
    heard, truths = defaultdict(list), []
    with ros([]), running(commands()) as check:
        node = Node("artist")
        topics.listen(node, WrenchStamped, "wrench_transformer/contact/wrench", heard[0].append)
        topics.listen(node, JointState, "wrench_statics/external", heard[1].append)
        node.create_subscription(
            String, truth.TOPIC, lambda each: truths.append(truth.Truth.from_json(each.data)), 100
        )
        Loop(node).run(
            lambda: check() or (None if truths and truths[-1].step == Step.LEAVE else 0.1)
        )
    return list(map(cdr.read_wrench, heard[0])), list(map(cdr.read_joint_state, heard[1])), truths


def draw_arm(panel, contacts, states):
    robot = Robot.from_file(demo.URDF)
    forces = {stamp: np.array(wrench[:3]) for stamp, _, wrench in contacts}
    pushed = [state for state in states if np.linalg.norm(forces.get(state.stamp, 0)) > 15]
    for state, shade in zip(pushed[:: len(pushed) // 4 + 1], (0.25, 0.4, 0.6, 1), strict=False):
        points = np.array([robot.pose(state.position, link).position for link in robot.links])
        panel.plot(*points.T, "o-", color="0.3", alpha=shade, lw=4, ms=6)
        panel.quiver(*points[-1], *0.012 * forces[state.stamp], color="C3", alpha=shade, lw=2)
    panel.set(
        title="The arm, and the contact force", xticklabels=[], yticklabels=[], zticklabels=[]
    )
    panel.set_aspect("equal")


def draw(path, contacts, states, truths):
    start = max(states[0].stamp, contacts[0][0])
    states = [state for state in states if state.stamp >= start]
    with figure(3.4, png := io.BytesIO()) as drawn:
        draw_arm(drawn.add_subplot(1, 3, 1, projection="3d"), contacts, states)
        stamps = np.array([stamp for stamp, _, _ in contacts if stamp >= start])
        panel = drawn.add_subplot(1, 3, 2, title="contact/wrench", xlabel="s", ylabel="N")
        forces = [wrench[:3] for stamp, _, wrench in contacts if stamp >= start]
        panel.plot((stamps - start) / 1e9, forces, label=["fx", "fy", "fz"])
        truths = [each for each in truths if each.stamp >= start]
        times = np.array([each.stamp - start for each in truths]) / 1e9
        known = [each.contact[:3] for each in truths]
        panel.plot(times[::6], known[::6], "k.", ms=2)[0].set_label("the true contact")
        panel.fill_between(
            times,
            0,
            1,
            where=[not each.is_part_known for each in truths],
            color="0.9",
            transform=panel.get_xaxis_transform(),
            label="the part is not known",
        )
        panel.legend(fontsize="x-small")
        panel = drawn.add_subplot(
            1, 3, 3, title="wrench_statics/external", xlabel="s", ylabel="N·m"
        )
        times = [(state.stamp - start) / 1e9 for state in states]
        panel.plot(times, [state.effort for state in states], label=states[0].names)
        panel.legend(fontsize="x-small", ncols=2)
    Path(path).write_bytes(png.getvalue())


if __name__ == "__main__":
    draw(sys.argv[1], *record())
