"""From a raw sensor to a right contact: plan, commission while the tour runs, and launch."""

import numpy as np
import pytest
import yaml

from support import close, require

require("rclpy", "trajectory_msgs")
from std_msgs.msg import Bool

from support.gazebo import CONTACT, PUSH, simulation
from wrench_tools import Payload, WrenchToolsError, cdr, demo
from wrench_tools.demo.drive import ARM
from wrench_tools.demo.play import read_goal

REST, BENT = [0.0] * 6, [0.8, 0.3, 0.9, 1.0, -1.2, 1.4]


def save_goal(path, poses, times=(0, 1), names=ARM.joints):
    """The arm stops in each pose. The file has the joints in the reverse order."""
    still = {"velocities": REST, "accelerations": REST}
    points = [
        {"positions": pose[::-1], **still, "time_from_start": {"sec": time, "nanosec": 0}}
        for pose, time in zip(poses, times, strict=False)
    ]
    path.write_text(yaml.dump({"trajectory": {"joint_names": [*names][::-1], "points": points}}))
    return path


def joints_in(messages):
    """Return the times, the positions and the velocities."""
    states = [cdr.read_joint_state(each) for each in messages]
    order = [states[0].names.index(name) for name in ARM.joints]
    q, v = np.swapaxes([(s.position, s.velocity) for s in states], 0, 1)[..., order]
    return np.array([s.stamp for s in states]) / 1e9, q, v


def test_three_steps_lead_to_the_right_contact(gazebo_prefix, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with simulation(gazebo_prefix, tmp_path) as cell:
        heard = cell.heard
        cell.start_gazebo({})
        cell.until(lambda: heard["/wrench"] and heard["/joint_states"])
        cell.finish("plan tour --frame sensor --tool 0.07 0.15 -o goal.yaml")
        with cell.verb("commission --live --mass 1.2 -o cell") as commission:
            cell.until(lambda: "poses" in commission.log)
            cell.finish("demo --play goal.yaml")
        monkeypatch.chdir(tmp_path.parent)
        cell.start_nodes(tmp_path / "cell" / "cell.yaml")
        cell.until(lambda: len(heard[CONTACT]) > 100)
        free = [cdr.read_wrench(each)[2] for each in heard[CONTACT]]

        cell.push.publish(Bool(data=True))
        cell.until(lambda: abs(cdr.read_wrench(heard["/wrench"][-1])[2][2]) > 20)
        pushed_from = len(heard["/joint_states"])
        monkeypatch.chdir(tmp_path)
        home = yaml.safe_load((tmp_path / "goal.yaml").read_text())["trajectory"]["points"][-1]
        save_goal(tmp_path / "bend.yaml", [home["positions"], BENT], (2, 4))
        cell.finish("demo --play bend.yaml")
        assert "starts away from the arm" in cell.finish("demo --play bend.yaml", status=2)

    tool, true = Payload.from_file(tmp_path / "cell" / "tool.yaml"), Payload.from_file(demo.PAYLOAD)
    assert tool.mass == pytest.approx(true.mass, rel=0.005)
    close(tool.com, true.com, 0.001)
    close(free, np.zeros_like(free), 0.01)

    times, q, v = joints_in(heard["/joint_states"][pushed_from:])
    start = times[np.argmax(q[:, 0] > BENT[0] / 2)] - 1
    s = np.clip((times - start) / 2, 0, 1)
    off_the_quintic = abs(q - np.outer(10 * s**3 - 15 * s**4 + 6 * s**5, BENT)).max()

    samples = [cdr.read_wrench(each) for each in heard[CONTACT]]
    rows = {round(time * 1e9): row for row, time in enumerate(times)}
    errors, is_moving = [], []
    for stamp, _, wrench in samples:
        if stamp in rows and stamp / 1e9 > start - 1.5:  # the push began as a blow
            row = rows[stamp]
            lever = ARM.pose(q[row], "tcp").position - ARM.pose(q[row], "sensor").position
            errors.append(np.subtract(wrench, PUSH) - np.r_[0, 0, 0, np.cross(lever, PUSH[:3])])
            is_moving.append(abs(v[row]).max() > 0.1)
    force, torque = np.linalg.norm(np.reshape(errors, (-1, 2, 3)), axis=2).max(axis=0)
    print("largest errors", force, torque, off_the_quintic, tool.mass, tool.com - true.com)
    assert min(sum(is_moving), len(errors) - sum(is_moving)) > 200
    assert force < 0.05
    assert torque < 0.01
    assert off_the_quintic < 0.03  # the push bends the arm


@pytest.mark.parametrize(
    ("goal", "words"),
    [
        ({"poses": [REST, REST], "names": ["wrist", *ARM.joints[1:]]}, "'wrist', but the arm has"),
        ({"poses": [REST, REST[1:]]}, "positions of point 2 must be a list of 6"),
        ({"poses": [REST, REST], "times": (1, 1)}, "times rise"),
        ({"poses": [REST]}, "times rise"),
        ({"poses": [REST, [3.2] * 6], "times": (0, 9)}, "exceeds"),
        ({"poses": [REST, [2.0] * 6]}, "exceeds"),
    ],
)
def test_a_bad_goal_is_refused(tmp_path, goal, words):
    with pytest.raises(WrenchToolsError, match=f"goal.yaml: .*{words}"):
        read_goal(save_goal(tmp_path / "goal.yaml", **goal))
