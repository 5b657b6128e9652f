"""Both KUKA set-ups give the true push. MuJoCo gives the external torques of an iiwa 14."""

import numpy as np
import pytest
import yaml

from support import ROOT, close
from support.judge import Judge
from wrench_tools import Pipeline

DRIVER = yaml.safe_load((ROOT / "config/kuka_lbr_driver.yaml").read_text())
ESTIMATOR = DRIVER["/**/estimated_wrench_interface"]["ros__parameters"]["wrench_estimator"]
JOINTS = DRIVER["/**/joint_state_broadcaster"]["ros__parameters"]["joints"]
HEIGHTS = 0.1475, 0.2125, 0.228, 0.192, 0.2075, 0.1925, 0.126
AXES = "0 0 1", "0 1 0", "0 0 1", "0 -1 0", "0 0 1", "0 1 0", "0 0 1"
LINKS = [*(f"lbr_link_{k}" for k in range(7)), "lbr_link_ee"]
BODY = '<mass value="3"/><inertia ixx="1" iyy="1" izz="1" ixy="0" ixz="0" iyz="0"/>'
URDF = "".join(
    [
        '<robot name="lbr">',
        *(f'<link name="{link}"><inertial>{BODY}</inertial></link>' for link in LINKS),
        *(
            f'<joint name="{name}" type="continuous"><parent link="{LINKS[k]}"/>'
            f'<child link="{LINKS[k + 1]}"/><origin xyz="0 0 {HEIGHTS[k]}"/>'
            f'<axis xyz="{AXES[k]}"/></joint>'
            for k, name in enumerate(JOINTS)
        ),
        "</robot>",
    ]
)
POSES = (
    (0, 0.5, 0, -1.3, 0, 1.3, 0),
    (0.3, -0.9, 0.8, -1.7, 0.9, 1.4, 0.5),
    (0, 1, 0, -0.6, 0, 1, 0),
)


def jacobian_at(q):
    """Return the flange's Jacobian in the base's axes, and the flange's rotation."""
    judge = Judge(URDF, JOINTS)
    judge.place(q)
    R, p = judge.pose("lbr_link_ee")
    return np.array([judge.torques_of(w[:3], w[3:], p, "lbr_link_ee") for w in np.eye(6)]), R


def drivers_wrench(J, torques, settings):
    """The driver damps its least squares, and then subtracts a threshold on each of the axes."""
    wrench = np.linalg.solve(J @ J.T + settings["damping"] ** 2 * np.eye(6), J @ torques)
    thresholds = [settings[f"{kind}_{x}_th"] for kind in ("force", "torque") for x in "xyz"]
    return np.sign(wrench) * np.maximum(abs(wrench) - thresholds, 0)


@pytest.mark.parametrize("q", POSES)
def test_the_drivers_wrench_is_right_only_with_the_lower_damping(q):
    (J, _), damped = jacobian_at(q), []
    for push in np.diag([10, 10, 10, 2, 2, 2]):
        close(drivers_wrench(J, push @ J, ESTIMATOR), push, 0.01)
        damped.append(drivers_wrench(J, push @ J, ESTIMATOR | {"damping": 0.2}))
    assert np.diag(damped)[:3].min() < 8


@pytest.mark.parametrize("q", POSES)
def test_the_external_torques_give_the_push(tmp_path, q):
    (J, R), push = jacobian_at(q), np.array([6, 0, -8, 0.3, -0.2, 0.5])
    (tmp_path / "lbr.urdf").write_text(URDF)
    parameters = {"estimate": {"link": "lbr_link_ee", "effort": "external"}}
    pipeline = Pipeline(parameters, node="wrench_statics", urdf=tmp_path / "lbr.urdf")
    positions, efforts = (dict(zip(JOINTS, x, strict=True)) for x in (q, push @ J))
    for k in range(1, 20):
        results = pipeline.add_joint_state(k * 10**7, positions, None, efforts)
    (found,) = (each.wrench for each in results if each.name == "estimated")
    close([R @ found.force, R @ found.torque], push.reshape(2, 3))
