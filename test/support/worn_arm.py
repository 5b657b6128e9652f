"""The demo arm in MuJoCo, with friction, rotors, noise and masses that are 30 % off its URDF's."""

import numpy as np

from support.judge import Judge, mujoco
from wrench_tools import Robot, demo

JOINTS = Robot.from_file(demo.URDF).joints
COULOMB = np.array([4, 5, 3, 1, 0.8, 0.5])
VISCOUS = np.array([5, 4, 3, 1, 0.7, 0.4])
ROTOR = np.array([0.8, 0.9, 0.4, 0.1, 0.08, 0.05])
OFFSET = np.array([0.3, -0.5, 0.2, 0.1, -0.1, 0.05])
NOISE = np.array([0.3, 0.3, 0.2, 0.05, 0.05, 0.05])


def tour(times, seed=0, size=1.0):
    """Return positions, velocities and accelerations: three sines for each joint."""
    rng = np.random.default_rng(seed)
    rates = 2 * np.pi * rng.uniform(0.8, 1.2, (3, 6)) * [[0.1], [0.3], [0.7]]
    angles = rates * times[:, None, None] + rng.uniform(0, 7, (3, 6))
    sizes = np.array([[1.0], [0.4], [0.15]]) * size
    waves = np.sin(angles), rates * np.cos(angles), -(rates**2) * np.sin(angles)
    q, v, a = ((sizes * wave).sum(axis=1) for wave in waves)
    return q + np.array([0, -0.5, 1.2, 0, 1.2, 0]), v, a


def efforts(q, v, a, push=(0, 0, 0), load=0.0, noise=NOISE, gravity=(0, 0, -9.81)):
    """`push` acts at the tcp, in the world's axes. `load` is a mass in kg near the tcp."""
    judge, torques = Judge(demo.URDF.read_text(), JOINTS), []
    model, data = judge.model, judge.data
    model.opt.gravity[:] = gravity
    wrong = 1 + 0.3 * (-1) ** np.arange(model.nbody)
    model.body_mass[:] *= wrong
    model.body_inertia[:] *= wrong[:, None]
    model.body("tcp").mass, model.body("tcp").ipos = load, (-0.02, 0.01, 0)
    model.dof_armature[judge.order], model.dof_damping[judge.order] = ROTOR, VISCOUS
    for state in zip(q, v, a, strict=True):
        data.qpos[judge.order], data.qvel[judge.order], data.qacc[judge.order] = state
        mujoco.mj_inverse(model, data)
        pushed = judge.torques_of(np.array(push, float), np.zeros(3), data.body("tcp").xpos, "tcp")
        torques.append(data.qfrc_inverse[judge.order] - pushed)
    scatter = np.random.default_rng(1).normal(0, noise, q.shape)
    return torques + COULOMB * np.sign(v) + OFFSET + scatter


def save(path, times, q, v=None, effort=None, joints=JOINTS):
    given = {"position": q, "velocity": v, "effort": effort}
    given = {field: values for field, values in given.items() if values is not None}
    header = ",".join(["t", *(f"{joint}/{field}" for field in given for joint in joints)])
    rows = np.column_stack([times, *given.values()])
    np.savetxt(path, rows, "%.10g", ",", header=header, comments="")
    return path
