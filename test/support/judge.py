"""MuJoCo, as a judge of physics that shares no code with Pinocchio."""

import numpy as np

from support import require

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
