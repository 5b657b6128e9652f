"""The statics node on any URDF, fed with one state over and over."""

import numpy as np
from sensor_msgs.msg import JointState

from support.cell import STATICS
from support.rig import MS, SECOND, joint_message, wrench_message


class Bench:
    def __init__(
        self, rig, urdf, positions, frame="tool", reading=(0, 0, 0), arguments=(), **parameters
    ):
        self.rig, self.positions, self.frame, self.reading = rig, positions, frame, reading
        self.time, self.velocities, self.measured = SECOND, [], []
        rig.latch("robot_description", urdf)
        self.process = rig.start("statics", *arguments, **parameters)
        names = ("gravity", "coriolis", "external", "holding")
        self.heard = {name: rig.collect(JointState, f"{STATICS}/{name}") for name in names}

    def step(self):
        self.time += 5 * MS
        state = joint_message(self.time, self.positions, self.velocities)
        state.effort = [float(each) for each in self.measured]
        self.rig.send("joint_states", state)
        self.rig.send("wrench", wrench_message(self.time, self.frame, self.reading))

    def efforts(self, *names):
        self.rig.until(lambda: all(self.heard[name] for name in names), self.step)
        return np.array([self.heard[name][-1].effort for name in names])
