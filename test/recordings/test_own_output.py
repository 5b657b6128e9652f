"""A table that `process` wrote means the same when it is read again."""

import pytest

from support import close
from wrench_tools import Payload, WrenchToolsError, process, read_recording

SIX, BASE = "fx,fy,fz,tx,ty,tz", {"target_frames": ["base"]}
POSES = "t,x,y,z,roll,pitch,yaw [deg]\n0,1,0,0,0,0,90\n0.01,1,0,0,0,0,90\n"


@pytest.fixture
def file(tmp_path):
    def file(name, text):
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return file


@pytest.mark.parametrize("topic", ["turned", "moved", "same"])
def test_each_output_comes_back_as_the_same_wrench(tmp_path, file, topic):
    raw, poses = (
        file("a.csv", f"t,{SIX}\n0,10,0,0,0,0,0\n0.01,10,0,0,0,0,0\n"),
        file("p.csv", POSES),
    )
    outputs = {
        "turned": {"axes": "base", "sign": "by_robot"},
        "moved": {"axes": "base", "about": "base"},
        "same": {"axes": "sensor"},
    }
    process(read_recording(raw, poses), {"outputs": outputs}, output=tmp_path / "out.csv")
    again = process(read_recording(tmp_path / "out.csv", poses, topic=topic), BASE)["base"]
    close(again.wrench.as_vector("force_torque"), [(0, 10, 0, 0, 0, 10)] * 2)


def test_a_convention_holds_from_its_own_row_on(file):
    rows = "0,1,0,0,0,0,0,base,base,by_robot,included\n0.01,1,0,0,0,0,0,base,base,on_robot,tared\n"
    recording = read_recording(file("a.csv", f"t,{SIX},axes,about,sign,weight\n{rows}"))
    close(process(recording, BASE)["base"].wrench.force[:, 0], [-1, 1])


def test_a_weight_is_not_removed_twice(tmp_path, file):
    text = f"t,{SIX},axes,about,sign,weight\n0,1,0,0,0,0,0,sensor,sensor,on_robot,removed\n"
    Payload("sensor", 1.0, (0, 0, 0)).save(tmp_path / "tool.yaml")
    recording = read_recording(file("a.csv", text), file("p.csv", POSES))
    with pytest.raises(WrenchToolsError, match="already removed"):
        process(recording, {**BASE, "payload_file": tmp_path / "tool.yaml"})


def test_a_users_own_weight_and_sign_are_no_convention(file):
    recording = read_recording(file("a.csv", f"t,{SIX},weight,sign\n0,1,0,0,0,0,0,2.5,-1\n"))
    close(process(recording, {"target_frames": ["sensor"]})["sensor"].wrench.force, [(1, 0, 0)])
