"""A `Wrist` whose messages also go into a bag."""

from support import close
from support.bags import START, Recorder
from support.wrist import MS, URDF, Wrist, tool_text
from wrench_tools import process, read_recording


class RecordedWrist(Wrist):
    """A message of `~/tool` reaches the bag only at `send`. The log's time never goes back."""

    def __init__(self, folder, drift_rate=0.1, **parameters):
        super().__init__(folder, drift={"rate": drift_rate}, **parameters)
        self.folder, self.time, self.logged = folder, START + 100_000 * MS, 0
        self.bag, self.rows = Recorder(), []
        self.bag.text("/robot_description", URDF, 0)
        self.send()

    def step(self):
        output = super().step()
        self.logged += self.period / 1e9
        time = (self.time - START) / 1e9
        self.bag.joint_states([time], ["tilt"], [[self.angle]], late=self.logged - time)
        self.bag.wrenches([time], [self.reading], "tool", late=self.logged - time + 1e-4)
        self.rows.append((self.time, self.reading, output))
        return output

    def run_and_send(self, seconds):
        for _ in range(round(seconds / 0.05)):
            self.run(0.05)
            self.send()

    def text(self):
        return tool_text(self.pipeline)

    def send(self):
        self.bag.text("/wrench_transformer/tool", self.text(), self.logged + 1e-3)

    def check_the_bag(self, **flags):
        self.send()
        outputs = process(read_recording(self.bag.save(self.folder)), self.config, **flags)["tool"]
        offline = dict(zip(outputs.row, outputs.wrench.as_vector("force_torque"), strict=True))
        live = {row: each for row, (*_, each) in enumerate(self.rows) if each is not None}
        assert len(live) > 0.95 * len(self.rows)
        close([offline[row] for row in live], list(live.values()))
