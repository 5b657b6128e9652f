"""MuJoCo arms that carry a 2 kg tool on a springy mount, and what their drivers would send."""

from functools import cache
from types import SimpleNamespace

import numpy as np

from support import urdfs
from support.judge import Judge, mujoco
from support.urdfs import joint, link
from wrench_tools import Payload, Pipeline, Wrench

MS, START = 10**6, 100 * 10**9
MASS, COM, TENSOR = 2.0, (0.02, -0.01, 0.08), (0.012, 0.016, 0.008, 0.001, 0, -0.002)
_SPRING, _DAMPER, _ROTOR = 5e5, 500.0, 1e5  # the rotors are so heavy that each joint is stiff
X, Y, Z = np.eye(3)
# Each joint's kind, place, axis and resting position
ARMS = {
    "six": [
        ("revolute", 0.15 * Z, Z, 0.2), ("revolute", 0.1 * Y, Y, 0.5),
        ("revolute", 0.42 * Z, Y, 1.2), ("revolute", 0.39 * Z, Y, -0.6),
        ("revolute", 0.1 * Z, X, 0.7), ("revolute", 0.1 * Z, Z, 0.3),
    ],
    "scara": [
        ("continuous", 0.4 * Z, Z, np.pi), ("revolute", 0.35 * X, Z, 1.0),
        ("prismatic", 0.3 * X, -Z, 0.1), ("continuous", -0.05 * Z, X, -np.pi),
    ],
    "slide": [("prismatic", 0 * Z, X, 0.0)],
}  # fmt: skip


def urdf(arm, *, is_springy=False):
    parts = [link("l0")]
    for k, (kind, xyz, axis, _) in enumerate(ARMS[arm], 1):
        parts += [link(f"l{k}", 1, inertia=(0.01,) * 3 + (0,) * 3)]
        parts += [joint(f"j{k}", kind, f"l{k - 1}", f"l{k}", xyz, axis=axis)]
    parts += [joint("mount", "fixed", f"l{k}", "sensor", 0.05 * Z)]
    if not is_springy:
        return urdfs.robot(*parts, link("sensor", MASS, COM, TENSOR))
    tiny = 1e-6, (0, 0, 0), (1e-9,) * 3 + (0,) * 3
    parts += [link("sensor"), link("x", *tiny), link("y", *tiny), link("z", MASS, COM, TENSOR)]
    for parent, child, axis in zip(("sensor", "x", "y"), "xyz", (X, Y, Z), strict=True):
        parts.append(joint(child, "prismatic", parent, child, axis=axis))
    return urdfs.robot(*parts)


class Arm(Judge):
    def __init__(self, arm):
        self.names = [f"j{k + 1}" for k in range(len(ARMS[arm]))]
        super().__init__(urdf(arm, is_springy=True), self.names)
        model, self.home = self.model, np.array([each[3] for each in ARMS[arm]])
        model.opt.timestep = 0.001
        model.opt.disableflags |= int(mujoco.mjtDisableBit.mjDSBL_EULERDAMP)
        model.jnt_stiffness[-3:], model.dof_damping[-3:] = _SPRING, _DAMPER
        model.dof_armature[:-3] = _ROTOR
        mujoco.mj_setConst(model, self.data)
        self.place(self.home)
        for _ in range(200):
            self.step(self.home, 0)

    def step(self, q, v, a=0, push=(0, 0, 0)):
        """Return the positions, the velocities and the reading before a step of 1 ms."""
        model, data = self.model, self.data
        now, speed = data.qpos[:-3].copy(), data.qvel[:-3].copy()
        wanted = a + 300 * (v - speed) + 2e4 * (q - now)
        data.qfrc_applied[:-3] = _ROTOR * wanted + data.qfrc_bias[:-3]
        data.xfrc_applied[-1, :3] = push
        mujoco.mj_forward(model, data)
        mujoco.mj_rnePostConstraint(model, data)
        torque, force = -data.cfrc_int[-1].reshape(2, 3)
        self.R, self.p = R, p = self.pose("sensor")
        x, y, z = data.subtree_com[1] - p
        torque += np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]]) @ force
        mujoco.mj_Euler(model, data)
        return now, speed, np.concatenate([force @ R, torque @ R])


def offsets(move, arm, times):
    """Rest for 0.3 s, then swing, or go from point to point with the least jerk."""
    rng, t = np.random.default_rng(len(ARMS[arm])), np.maximum(times - 0.3, 0)[:, None]
    size = np.array([0.3 if each[0] == "prismatic" else 1.0 for each in ARMS[arm]])

    def smooth(s):
        s = np.clip(s, 0, 1)
        return s**3 * (10 - 15 * s + 6 * s**2)

    if move == "swing":
        return size * smooth(t / 0.6) * np.sin(2 * np.pi * rng.uniform(0.7, 1.6, len(size)) * t)
    ways = rng.uniform(0.5, 1, len(size)) * rng.choice([-1, 1], len(size))
    hops = smooth(t / 0.55) - smooth((t - 0.8) / 0.6) + smooth((t - 1.4) / 0.7)
    return size * ways * hops * (move == "hops")


@cache
def simulated(arm, move, seconds=2.5):
    """The move is scaled so that the tool reaches about 12 m/s²."""
    times, robot = np.arange(round(1000 * seconds)) / 1000, Arm(arm)
    path = offsets(move, arm, times)
    for _ in range(3 * (move != "rest")):
        centres = []
        for q in robot.home + path[::20]:
            robot.place(q)
            centres.append(robot.data.xipos[-1].copy())
        path *= 12 / np.linalg.norm(np.diff(centres, 2, axis=0) / 0.02**2, axis=1).max()
    robot.place(robot.home)
    speeds = np.gradient(path, 0.001, axis=0)
    plan = zip(robot.home + path, speeds, np.gradient(speeds, 0.001, axis=0), strict=True)
    rows = [(*robot.step(*each), robot.R, robot.p) for each in plan]
    q, v, readings, R, p = map(np.array, zip(*rows, strict=True))
    if arm == "scara":
        q[:, [0, 3]] = (q[:, [0, 3]] + np.pi) % (2 * np.pi) - np.pi
    return SimpleNamespace(urdf=urdf(arm), names=robot.names, q=q, v=v, readings=readings, R=R, p=p)


def config(folder, mass=MASS, **parameters):
    xx, yy, zz, xy, xz, yz = TENSOR
    tensor = [[xx, xy, xz], [xy, yy, yz], [xz, yz, zz]]
    Payload("sensor", mass, COM, inertia=tensor).save(folder / "tool.yaml")
    return {"payload_file": str(folder / "tool.yaml"), "target_frames": ["sensor"], **parameters}


def pipeline(folder, description, node="wrench_transformer", **parameters):
    (folder / "arm.urdf").write_text(description)
    given = {key: value for key, value in config(folder, **parameters).items() if value is not None}
    return Pipeline(given, urdf=folder / "arm.urdf", node=node)


def noisy(run):
    """Return a copy with 0.2 N, 20 µrad and 1 mrad/s of noise."""
    rng, run = np.random.default_rng(0), SimpleNamespace(**vars(run))
    run.q, run.v = rng.normal(run.q, 2e-5), rng.normal(run.v, 1e-3)
    run.readings = rng.normal(run.readings, np.repeat([0.2, 0.005], 3))
    return run


def play(line, run, every=2, delay=0, jitter=0.0, send=None, frame="sensor"):
    """Row k is of the time k ms. `send(k, stamp)` replaces the joint states."""
    rng, out = np.random.default_rng(1), SimpleNamespace(touches=0, waited=0)
    out.wrenches = np.full(run.readings.shape, np.nan)
    for k in range(len(run.readings)):
        stamp, results = START + k * MS, []
        if k % every == 0 and send:
            results += send(k, stamp)
        elif k % every == 0:
            results += send_joints(line, run, k, stamp + round(rng.normal() * jitter * 1e9))
        if k >= delay:
            wrench = Wrench.from_vector(run.readings[k - delay], "force_torque")
            results += line.add_wrench(stamp, frame, wrench)
        for each in results:
            if each.name == "touch":
                out.touches += each.touch
            elif each.name == "sensor":
                row = (each.stamp - START) // MS
                out.wrenches[row - delay], out.notes = each.values, each.label.notes
                out.waited = max(out.waited, (k - row) * (k > 100))
    out.errors = np.linalg.norm(out.wrenches[:, :3], axis=1)
    out.rms = np.sqrt(np.nanmean(out.errors**2))
    return out


def send_joints(line, run, k, stamp):
    rows = (each if each is None else each[k].tolist() for each in (run.q, run.v))
    q, v = (row and dict(zip(run.names, row, strict=True)) for row in rows)
    return line.add_joint_state(stamp, q, v)


def staubli(data):
    """The real encoders. The truth is MuJoCo's, on a path that is smoothed forwards and back."""
    from scipy.signal import butter, sosfiltfilt

    q = np.loadtxt(data / "staubli_tx40/joints.csv", delimiter=",", skiprows=1)[:, 1:7]
    names, text = (
        [f"joint_{k + 1}" for k in range(6)],
        (data / "staubli_tx40/tx40.urdf").read_text(),
    )
    tool = link("sensor", MASS, COM, TENSOR) + joint("mount", "fixed", "link_6", "sensor", 0.05 * Z)
    text = text.replace("</robot>", tool + "</robot>")
    judge, path = Judge(text, names), sosfiltfilt(butter(4, 20, fs=1000, output="sos"), q, axis=0)
    q, path = q[:5000], path[:5000]
    speeds, data, readings = np.gradient(path, 0.001, axis=0), judge.data, []
    for *state, a in zip(path, speeds, np.gradient(speeds, 0.001, axis=0), strict=True):
        judge.place(*state)
        data.qacc[judge.order] = a
        mujoco.mj_rnePostConstraint(judge.model, data)
        (torque, force), (R, p) = -data.body("sensor").cfrc_int.reshape(2, 3), judge.pose("sensor")
        lever = data.subtree_com[judge.model.body("sensor").rootid[0]] - p
        readings.append([*force @ R, *(torque + np.cross(lever, force)) @ R])
    readings = np.random.default_rng(0).normal(readings, np.repeat([0.2, 0.005], 3))
    return SimpleNamespace(urdf=text, names=names, q=q, v=None, readings=readings)


def force_loop(folder, command, surroundings, seconds, **parameters):
    """Return the true forces of a loop on one slide, whose joint comes at 500 Hz.

    The speed follows its command after 4 ms, with a time constant of 6 ms.
    `command(force, speed)` gives the next speed, and `surroundings(t, x, v)` the true force.
    """
    robot, rng = Arm("slide"), np.random.default_rng(0)
    line = pipeline(folder, urdf("slide"), pose_time="predict", **parameters)
    place, speed, speeds, felt, forces = 0.0, 0.0, [0.0] * 4, 0.0, []
    for k in range(round(1000 * seconds)):
        data, stamp = robot.data, START + k * MS
        forces.append(surroundings(k / 1000, data.qpos[:2].sum(), data.qvel[:2].sum()))
        speeds = [*speeds[1:], command(felt, speeds[-1])]
        change = (speeds[0] - speed) / 0.006
        q, v, reading = robot.step(place, speed, change, (forces[-1], 0, 0))
        speed += change / 1000
        place += speed / 1000
        if k % 2 == 0:
            line.add_joint_state(
                stamp, {"j1": rng.normal(q[0], 2e-5)}, {"j1": rng.normal(v[0], 1e-3)}
            )
        wrench = Wrench.from_vector(rng.normal(reading, np.repeat([0.2, 0.005], 3)), "force_torque")
        for each in line.add_wrench(stamp, "sensor", wrench):
            felt = each.values[0]
    return np.array(forces)


def pressing(folder, damping, stiffness=1e5, **parameters):
    return force_loop(
        folder,
        lambda force, _: (force + 20) / damping,
        lambda t, x, v: -stiffness * max(x - 0.002, 0),
        1.5,
        **parameters,
    )


def guiding(folder, **parameters):
    """A hand moves by 0.1 m in 0.5 s, and then holds still."""
    return force_loop(
        folder,
        lambda force, speed: speed + (force - 60 * speed) / 4 / 1000,
        lambda t, x, v: 4000 * (0.1 * np.sin(np.pi / 2 * min(t / 0.5, 1)) ** 2 - x) - 20 * v,
        2.5,
        **parameters,
    )
