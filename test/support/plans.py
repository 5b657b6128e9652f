"""Judges of a goal file. They share no code with the planner: geometry and torques are MuJoCo's."""

from itertools import pairwise
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import yaml

from support import require
from support.simulated import save
from wrench_tools import identify, read_recording

require("mujoco")
import mujoco

_SEEN = 0.03  # m: MuJoCo reports the shapes that are nearer than this


class Goal:
    """The curve of joint_trajectory_controller, for an arm that stands at the first point."""

    def __init__(self, file, step=0.01):
        trajectory = yaml.safe_load(Path(file).read_text())["trajectory"]
        self.names, points = trajectory["joint_names"], trajectory["points"]
        keys = "positions", "velocities", "accelerations"
        states = [np.array([point[key] for key in keys]) for point in (points[0], *points)]
        stamps = (point["time_from_start"] for point in points)
        knots = [0, *(stamp["sec"] + stamp["nanosec"] / 1e9 for stamp in stamps)]
        self.times, pieces = np.arange(0, knots[-1], step), []
        for (start, end), ends in zip(pairwise(knots), pairwise(states), strict=True):
            matrix = np.vstack([_powers(np.array([0.0, end - start]), n) for n in range(3)])
            factors = np.linalg.solve(matrix[[0, 2, 4, 1, 3, 5]], np.vstack(ends))
            times = self.times[(start <= self.times) & (self.times < end)] - start
            pieces.append([_powers(times, n) @ factors for n in range(3)])
        self.q, self.v, self.a = np.concatenate(pieces, axis=1)

    def rests(self):
        """Return the rows of each rest."""
        rows = np.flatnonzero(abs(self.v).max(axis=1) < 1e-9)
        runs = np.split(rows, np.flatnonzero(np.diff(rows) > 1) + 1)
        return [run for run in runs if len(run) > 5]


def _powers(times, order):
    return np.column_stack([np.polyval(np.polyder(row, order), times) for row in np.eye(6)])


class Cell:
    """`packages` has the folder of each package that holds a mesh."""

    def __init__(self, urdf, names, frame, tool, floor=0.0, box=(), packages=()):
        robot = ElementTree.fromstring(urdf)
        for link in robot.findall("link"):
            link[:] = [each for each in link if each.tag != "visual"]
        for mesh in robot.iter("mesh"):
            package, _, path = mesh.get("filename").removeprefix("package://").partition("/")
            mesh.set(
                "filename", str(packages[package] / path) if package in packages else "/" + path
            )
        flags = {"fusestatic": "false", "strippath": "false", "balanceinertia": "true"}
        flags |= {"boundmass": "1e-6", "boundinertia": "1e-9"}  # for fingers without a mass
        ElementTree.SubElement(ElementTree.SubElement(robot, "mujoco"), "compiler", flags)
        spec = mujoco.MjSpec.from_string(ElementTree.tostring(robot, "unicode"))
        kinds, (radius, length) = mujoco.mjtGeom, tool
        spec.body(frame).add_geom(
            type=kinds.mjGEOM_CYLINDER, size=[radius, length / 2, 0], pos=[0, 0, length / 2], mass=0
        )
        world = spec.worldbody
        world.add_geom(name="floor", type=kinds.mjGEOM_PLANE, size=[0, 0, 1], pos=[0, 0, floor])
        for k, ends in enumerate(np.reshape(box, (-1, 2, 3))):
            size = np.ptp(ends, axis=0) / 2
            world.add_geom(name=f"box{k}", type=kinds.mjGEOM_BOX, size=size, pos=ends.mean(axis=0))
        for geom in spec.geoms:
            geom.margin = _SEEN
        spec.option.disableflags |= int(mujoco.mjtDisableBit.mjDSBL_FILTERPARENT)
        self.model, self.frame = spec.compile(), frame
        self.data = mujoco.MjData(self.model)
        self.joints = [self.model.joint(name) for name in names]
        self.order = [int(joint.dofadr[0]) for joint in self.joints]

    def place(self, q):
        self.data.qpos[self.order] = q
        mujoco.mj_kinematics(self.model, self.data)

    def gaps(self, path):
        """Return the least distance to the cell and between far links, and that of near links.

        Near links are one or two joints apart. Those that touch at the start form a housing.
        """
        least, housings = {}, None
        for q in path:
            self.place(q)
            mujoco.mj_collision(self.model, self.data)
            contacts = self.data.contact
            for pair, gap in zip(contacts.geom.tolist(), contacts.dist.tolist(), strict=True):
                least[frozenset(pair)] = min(gap, least.get(frozenset(pair), _SEEN))
            if housings is None:
                housings = {pair for pair, gap in least.items() if gap < 0.005}
        far, near = [_SEEN], [_SEEN]
        for pair, gap in least.items():
            one, other = map(self._joints_above, pair)
            is_cell = any(self.model.geom(k).name.startswith(("floor", "box")) for k in pair)
            if len(one ^ other) > (0 if is_cell else 2):
                far.append(gap)
            elif one != other and pair not in housings:
                near.append(gap)
        return min(far), min(near)

    def _joints_above(self, geom):
        bodies, body = set(), self.model.geom_bodyid[geom]
        while body:
            bodies.add(body)
            body = self.model.body_parentid[body]
        return {joint.id for joint in self.joints if joint.bodyid[0] in bodies}

    def uncertainty(self, goal, gravity=(0, 0, -1)):
        """Return the worst deviation of the mass, the centre and the bias, over the ideal ones."""
        downs = []
        for rows in goal.rests():
            self.place(goal.q[rows[0]])
            downs.append(gravity @ self.data.body(self.frame).xmat.reshape(3, 3))
        ideal = _deviations(np.vstack([np.eye(3), -np.eye(3)]))
        return (_deviations(np.array(downs) / np.linalg.norm(gravity)) / ideal).max()

    def turning(self, goal):
        """Return the frame's angular acceleration in its own axes, for each row."""
        rates, jacobian = [], np.zeros((3, self.model.nv))
        for q, v in zip(goal.q, goal.v, strict=True):
            self.place(q)
            mujoco.mj_comPos(self.model, self.data)
            body = self.data.body(self.frame)
            mujoco.mj_jacBody(self.model, self.data, None, jacobian, body.id)
            rates.append(jacobian[:, self.order] @ v @ body.xmat.reshape(3, 3))
        return np.gradient(rates, goal.times, axis=0)

    def identified(self, goal, urdf):
        """Run `identify` on an arm that is 10 % heavier than its URDF, with friction and noise."""
        torques, whole = [], np.zeros(self.model.nv)
        for q, v, a in zip(goal.q, goal.v, goal.a, strict=True):
            self.place(q)
            self.data.qvel[self.order], self.data.qacc[self.order] = v, a
            mujoco.mj_comPos(self.model, self.data)
            mujoco.mj_comVel(self.model, self.data)
            mujoco.mj_rne(self.model, self.data, 1, whole)
            torques.append(1.1 * whole[self.order] + 0.5 * np.tanh(v / 0.01) + 0.8 * v)
        torques += np.random.default_rng(0).normal(0, 0.05, goal.q.shape)
        header = [f"{name}/{part}" for part in ("position", "effort") for name in goal.names]
        table = Path(urdf).with_suffix(".csv")
        save(table, " ".join(["t", *header]), goal.times, np.hstack([goal.q, torques]))
        return identify(read_recording(table, urdf=urdf))


def _deviations(downs):
    """For the mass, the force's bias, the centre and the torque's bias, in the worst direction."""
    rows = np.zeros((len(downs), 6, 10))
    rows[:, :3, 0], rows[:, 3:, 4:7] = downs, np.cross(downs[:, None], np.eye(3))
    rows[:, :3, 1:4] = rows[:, 3:, 7:] = np.eye(3)
    covariance = np.linalg.inv(np.mean([row.T @ row for row in rows], axis=0))
    parts = slice(0, 1), slice(1, 4), slice(4, 7), slice(7, 10)
    return np.sqrt([np.linalg.eigvalsh(covariance[part, part])[-1] for part in parts])
