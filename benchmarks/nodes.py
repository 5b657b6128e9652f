"""The nodes beside a conventional rclpy node and, where it is installed, the C++ peer.

Each round runs every subject of a case in turn, under the same traffic. A figure is the median of
the rounds, and a ratio the median of each round's own ratio.
"""

import argparse
import os
import sys
import tempfile
from dataclasses import astuple, replace
from importlib.util import find_spec
from pathlib import Path
from statistics import median

from traffic import FIXED, Subject, Traffic, isolated_ros, measure, statics, transformer

from wrench_tools import Payload
from wrench_tools.cli.common import table

HAS_TF = bool(find_spec("tf2_ros"))
_PEER = "lib/force_torque_sensor_broadcaster/wrench_transformer_node"
PEERS = [Path(each, _PEER) for each in os.environ.get("AMENT_PREFIX_PATH", "").split(os.pathsep)]
PEER = next((str(each) for each in PEERS if each.is_file()), None)


def rivals(frames, traffic, conventional=True):
    def subject(node, command, **more):
        outputs = [f"/{node}/{frame}/wrench" for frame in frames]
        return Subject(command, outputs, parameters={"target_frames": frames, **more}), traffic

    found = {}
    if PEER:
        command = [PEER, "--ros-args", "-r", "~/wrench:=/wrench"]
        found["C++"] = subject("fts_wrench_transformer", command, tf_timeout=0.1)
    if conventional:
        command = [sys.executable, str(Path(__file__).with_name("conventional.py")), "--ros-args"]
        found["conventional"] = subject("conventional", command)
    return found


def cases(payload_file):
    """Return, by the case's name and then the subject's, a subject and its traffic."""
    source = {"pose_source": "tf2" if HAS_TF else "model"}

    def traffic(poses, wrench=1000):
        return Traffic(wrench, tf=poses) if HAS_TF else Traffic(wrench, joint_states=poses)

    def case(frames, load, conventional=True, **more):
        ours = transformer(frames, **source, **more), load
        return {"ours": ours, **rivals(frames, load, conventional)}

    found = {"1 fixed": case(FIXED[:1], traffic(0)), "4 fixed": case(FIXED, traffic(0))}
    for rate in (100, 500):
        moving = found[f"moving, {rate} Hz"] = case(["link0"], traffic(rate), pose_time="latest")
        payload = {"payload_file": payload_file, "gravity_frame": "link0"}
        if HAS_TF:
            moving["stamp, payload, tf2"] = transformer(["link0"], **payload), traffic(rate)
        on_model = transformer(["link0"], pose_source="model", **payload)
        moving["stamp, payload, model"] = on_model, Traffic(joint_states=rate)
    fast = Traffic(joint_states=500)
    on_model = {"pose_source": "model", **payload}
    found["inertia, joints at 500 Hz"] = {
        "ours": (transformer(["link0"], **on_model), fast),
        "without": (transformer(["link0"], **on_model, compensate_inertia=False), fast),
    }
    if HAS_TF:
        fast = replace(fast, tf=20)
        found["inertia, joints at 500 Hz, tf2"] = {
            "ours": (transformer(["link0"], **payload), fast),
            "without": (transformer(["link0"], **payload, compensate_inertia=False), fast),
        }
    predict = {"pose_time": "predict"}
    found["moving, 100 Hz"]["predict"] = transformer(["link0"], **source, **predict), traffic(100)
    everything = {"drift": {"rate": 0.05}, "touch": {"force": 50.0}, **payload, **source}
    with_part = replace(traffic(100), part=True)
    for name, more in (("stamp", {}), ("predict", predict)):
        subject = transformer(["link0"], **everything, **more)
        found["moving, 100 Hz"][f"{name}, payload, part, drift, touch"] = subject, with_part
    slow = replace(traffic(20), is_judged=True)
    found["predict, 20 Hz"] = case(["link0"], slow, conventional=False, **predict)
    found["7 kHz"] = case(FIXED[:1], traffic(0, 7000), conventional=False)
    found["statics, 32 joints"] = {"ours": (statics(), Traffic(joint_states=1000, joints=32))}
    both = replace(
        statics(**payload, **source), partner=transformer(["link0"], **payload, **source)
    )
    found["both nodes, payload"] = {"ours": (both, replace(traffic(100), joint_states=100))}
    seven = Traffic(joint_states=1000, joints=7, efforts=True)
    estimate = {"link": "sensor", "force_only": True}
    found["observer, 7 joints"] = {
        "ours": (statics(estimate=estimate, arm_file="urdf"), seven),
        "without": (statics(), seven),
    }
    found["idle"] = {
        "transformer": (transformer(FIXED, **source), traffic(0, 0)),
        "statics": (statics(), Traffic(0)),
    }
    return found


def report(name, rounds):
    def ratio(subject, other, figure):
        if other == subject or other not in rounds[0]:
            return ""
        return median(getattr(r[subject], figure) / getattr(r[other], figure) for r in rounds)

    rows = [
        (
            subject,
            *map(median, zip(*(astuple(each[subject]) for each in rounds), strict=True)),
            max(each[subject].loss for each in rounds),
            ratio(subject, "C++", "cpu"),
            ratio(subject, "C++", "median"),
            ratio(subject, "C++", "p99"),
            ratio(subject, "conventional", "cpu") or ratio(subject, "without", "cpu"),
            ratio(subject, f"{subject}, before", "cpu"),
        )
        for subject in rounds[0]
    ]
    figures = (
        "CPU µs",
        "% core",
        "median µs",
        "p99 µs",
        "lost %",
        "MB",
        "Hz",
        "rms N",
        "most lost %",
    )
    print(
        table(
            [
                (name, *figures, "CPU/C++", "median/C++", "p99/C++", "CPU/other", "CPU/before"),
                *rows,
            ],
            2,
        ),
        end="\n\n",
        flush=True,
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", help="parts of the cases' names; by default all")
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--seconds", type=float, default=3.0)
    parser.add_argument("--before", metavar="FOLDER", help="a checkout to run beside each of ours")
    arguments = parser.parse_args()
    print("" if PEER else "The C++ peer is not installed.\n", end="")
    print("" if HAS_TF else "tf2 is not installed, so poses come from the model.\n", end="")
    with isolated_ros(), tempfile.TemporaryDirectory() as folder:
        Payload("sensor", 1.0, (0, 0, 0.1)).save(payload_file := f"{folder}/tool.yaml")
        for name, subjects in cases(payload_file).items():
            if any(part in name for part in arguments.cases or [""]):
                for key in subjects.keys() - {"C++", "conventional"} if arguments.before else ():
                    subject, load = subjects[key]
                    subjects[f"{key}, before"] = subject.in_checkout(arguments.before), load
                rounds = [
                    {key: measure(*run, arguments.seconds) for key, run in subjects.items()}
                    for _ in range(arguments.rounds)
                ]
                report(name, rounds)
