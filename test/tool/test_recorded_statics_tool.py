"""If only statics has a payload, each node has a tool state of its own, in `process` too."""

import pytest

from support import close, require
from support.wrist import BIAS, GRIPPER, MS, URDF, push, save_tool, tool_text, weight
from wrench_tools import Pipeline, Wrench, process, read_recording

require("rosbags")
from support.bags import START, Recorder


@pytest.mark.parametrize("recorded", [["statics"], ["statics", "transformer"]], ids=" and ".join)
def test_each_node_gets_only_its_own_changes(tmp_path, recorded):
    (urdf := tmp_path / "arm.urdf").write_text(URDF)
    file = save_tool(tmp_path / "gripper.yaml", GRIPPER)
    config = {
        "wrench_transformer": {"ros__parameters": {"target_frames": ["tool"]}},
        "wrench_statics": {"ros__parameters": {"payload_file": file}},
    }
    nodes = {n: Pipeline(config, node=f"wrench_{n}", urdf=urdf) for n in ("statics", "transformer")}
    bag, live, sent = Recorder(), [], set()
    bag.text("/robot_description", URDF)
    reading = weight(0, GRIPPER) + BIAS + push(0, 0, 4)
    for k in range(1, 150):
        for name in recorded:
            if k == (30 if name == "statics" else 90):
                nodes[name].tare()
            if (text := tool_text(nodes[name])) not in sent:
                sent.add(text)
                bag.text(f"/wrench_{name}/tool", text, k / 100 - 0.005)
        bag.joint_states([k / 100], ["tilt"], [[0]])
        bag.wrenches([k / 100], [reading], "tool", late=1e-4)
        for node in nodes.values():
            node.add_joint_state(START + 10 * k * MS, {"tilt": 0})
            wrench = Wrench.from_vector(reading, "force_torque")
            live += node.add_wrench(START + 10 * k * MS, "tool", wrench)
    done = process(read_recording(bag.save(tmp_path)), config)
    close(done["external"].torques, [each.torques for each in live if each.name == "external"])
    close(done["external"].torques[[0, -1]], [[-2], [0]])
    close(done["tool"].wrench.force, [each.wrench.force for each in live if each.name == "tool"])
    close(done["tool"].wrench.force[0], reading[:3])
