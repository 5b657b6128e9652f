"""MuJoCo, as a judge of physics that shares no code with Pinocchio."""

import numpy as np

from support import require
from wrench_tools import Robot, demo

require("mujoco")
import mujoco


class Judge:
    """Joint vectors are in the order of `joints`."""

    def __init__(self, urdf, joints, gravity=(0, 0, -9.81)):
        option = '<mujoco><compiler fusestatic="false"/></mujoco></robot>'
        self.model = mujoco.MjModel.from_xml_string(urdf.replace("</robot>", option))
        self.model.opt.gravity = gravity
        self.model.opt.disableflags |= int(mujoco.mjtDisableBit.mjDSBL_CONSTRAINT)
        self.data = mujoco.MjData(self.model)
        self.order = [int(self.model.joint(name).dofadr[0]) for name in joints]

    def place(self, q, v=0, torque=0):
        data = self.data
        data.qpos[self.order], data.qvel[self.order], data.qfrc_applied[self.order] = q, v, torque
        mujoco.mj_forward(self.model, data)

    def bias(self, q, v=0):
        self.place(q, v)
        return self.data.qfrc_bias[self.order]

    def pose(self, link):
        body = self.data.body(link)
        return body.xmat.reshape(3, 3).copy(), body.xpos.copy()

    def torques_of(self, force_in_world, torque_in_world, point_in_world, link):
        torques = np.zeros(self.model.nv)
        body = self.model.body(link).id
        mujoco.mj_applyFT(
            self.model, self.data, force_in_world, torque_in_world, point_in_world, body, torques
        )
        return torques[self.order]


def fast_swing(times):
    """Return the demo arm's joints, what its tool exerts on the flange, and its motors' torques."""
    judge = Judge(demo.URDF.read_text(), Robot.from_file(demo.URDF).joints)
    rates = 2 * np.pi * np.array([0.6, 0.9, 1.1, 1.3, 1.0, 1.5])
    q, wrenches, torques = 0.5 * np.sin(np.outer(times, rates)), [], []
    for row, time in zip(q, times, strict=True):
        judge.place(row, 0.5 * rates * np.cos(rates * time))
        judge.data.qacc[judge.order] = -(rates**2) * row
        mujoco.mj_inverse(judge.model, judge.data)
        torques.append(judge.data.qfrc_inverse[judge.order])
        mujoco.mj_rnePostConstraint(judge.model, judge.data)
        torque, force = -judge.data.body("sensor").cfrc_int.reshape(2, 3)
        R, p = judge.pose("sensor")
        reference = judge.data.subtree_com[judge.model.body("sensor").rootid[0]]
        wrenches.append([*force @ R, *(torque + np.cross(reference - p, force)) @ R])
    return q, np.array(wrenches), np.array(torques)
