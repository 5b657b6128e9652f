"""A wrist that tilts about y, the closed form of what its sensor reads, and a `Pipeline` on it."""

from math import cos, sin

import numpy as np

from support import urdfs
from wrench_tools import Payload, Pipeline, Wrench

MS = 10**6
BIAS = np.array([1, 2, 3, 0.1, 0.2, 0.3])
GRIPPER, DRILL, BOX = (1.0, (0.01, 0, 0.05)), (2.5, (0, 0.03, 0.1)), (0.5, (0.02, -0.01, 0.23))
URDF = urdfs.seesaw(
    urdfs.link("tcp"), urdfs.joint("to_tcp", "fixed", "tool", "tcp", (0, 0, 0.2), (0, 0, np.pi))
)
BOX_IN_TCP = Payload("tcp", 0.5, (-0.02, 0.01, 0.03))
AT_REST = {"compensate_inertia": False}  # for readings that hold the weight, but no inertia


def weight(angle, *bodies):
    """What these bodies add to the reading, in the frame `tool`."""
    gx, gz, load = 9.81 * sin(angle), -9.81 * cos(angle), np.zeros(6)
    for mass, (x, y, z) in bodies:
        load += mass * np.array([gx, 0, gz, y * gz, z * gx - x * gz, -y * gx])
    return load


def holding_torque(angle, *bodies):
    return -9.81 * sum(m * ((0.5 + x) * cos(angle) + z * sin(angle)) for m, (x, _, z) in bodies)


def save_tool(path, body, bias=BIAS, frame="tool"):
    Payload(frame, *body, Wrench.from_vector(bias, "force_torque")).save(path)
    return str(path)


def push(*numbers):
    return np.array([*numbers, 0, 0, 0, 0, 0][:6], float)


def tool_text(pipeline, outputs=()):
    """What a transformer with this pipeline's state would send on `~/tool`."""
    cell = pipeline._cell
    return cell.tool.message(cell.settings, "/wrench", outputs).to_json()


class Wrist:
    """`bodies`, `zero` and `contact` are the truth, which the pipeline does not know."""

    def __init__(self, folder, period=5 * MS, noise=0.0, **parameters):
        (folder / "arm.urdf").write_text(URDF)
        self.file = save_tool(folder / "gripper.yaml", GRIPPER)
        self.config = {
            "target_frames": ["tool"],
            "payload_file": self.file,
            **AT_REST,
            **parameters,
        }
        self.pipeline = Pipeline(self.config, urdf=folder / "arm.urdf")
        self.time, self.period, self.noise = 100 * 10**9, period, noise * np.repeat([1, 0.03], 3)
        self.angle, self.bodies, self.zero, self.contact = 0.0, [GRIPPER], BIAS, push(0)
        self.rng, self.results = np.random.default_rng(0), []

    def step(self):
        """Return the first output, or None if there is none."""
        self.time += self.period
        self.reading = weight(self.angle, *self.bodies) + self.zero + self.contact
        self.reading += self.rng.normal(size=6) * self.noise
        self.pipeline.add_joint_state(self.time, {"tilt": self.angle})
        wrench = Wrench.from_vector(self.reading, "force_torque")
        self.results = self.pipeline.add_wrench(self.time, "tool", wrench)
        outputs = (each.wrench for each in self.results if each.name != "touch")
        return next((each.as_vector("force_torque") for each in outputs), None)

    def run(self, seconds):
        return np.array([self.step() for _ in range(round(seconds * 1e9 / self.period))])

    def ask(self, measure, each=None):
        answer = measure()
        for _ in range(1000):
            if answer.done:
                return answer
            if each:
                each()
            self.step()
        raise AssertionError("no answer came")
