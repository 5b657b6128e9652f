"""gazebo.launch.py, on the real ros_gz."""

import os
import signal
from unittest.mock import patch

import psutil

from support import close, require
from wrench_tools import demo

require("tf2", "launch", "ros_gz")
from geometry_msgs.msg import WrenchStamped
from sensor_msgs.msg import JointState

from support import installed
from support.rig import Process, Rig, six


def test_the_push_comes_out(tmp_path):
    installed.share()
    domain = str(demo.spare_domain(os.getpid()))  # not the tests' own
    command = ["ros2", "launch", "wrench_tools", "gazebo.launch.py", f"domain:={domain}"]
    launch = Process(["setsid", *command], tmp_path / "launch.log")
    try:
        with patch.dict(os.environ, ROS_DOMAIN_ID=domain), Rig(None) as rig:
            contacts = rig.collect(WrenchStamped, "/wrench_transformer/contact/wrench", 1)
            holding = rig.collect(JointState, "/wrench_statics/holding", 1)

            def steady_push():
                forces = [round(each.wrench.force.z, 3) for each in contacts[-20:]]
                return holding and len(set(forces)) == 1 and forces[0] < -1 and len(forces) == 20

            rig.until(steady_push, timeout=180)
    finally:
        family = psutil.Process(launch.popen.pid).children(recursive=True)
        os.killpg(launch.popen.pid, signal.SIGINT)  # as Ctrl-C does
        launch.wait()
        _, left = psutil.wait_procs(family, 20)
        for process in left:
            process.kill()
    close(six(contacts[-1]), (12, -8, -15, 0, 0, 0.5), 0.01)
    assert not left
    assert "Traceback" not in launch.log
