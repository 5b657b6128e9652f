"""demo.launch.py, heard from the domain that it is told to use."""

import os
import unittest
from unittest.mock import patch

import pytest

from support import close, require
from wrench_tools import demo
from wrench_tools.demo import story
from wrench_tools.demo.story import Step

require("tf2", "launch")
import launch_testing
from geometry_msgs.msg import WrenchStamped
from launch import LaunchDescription
from launch.actions import IncludeLaunchDescription
from launch_testing.actions import ReadyToTest
from sensor_msgs.msg import JointState
from std_msgs.msg import String
from tf2_msgs.msg import TFMessage
from visualization_msgs.msg import MarkerArray

from support import installed
from support.rig import Rig, six, stamp_of

DOMAIN = str(demo.spare_domain(os.getpid()))  # not the tests' own


@pytest.mark.launch_test
def generate_test_description():
    path = str(installed.share() / "launch" / "demo.launch.py")
    cell = IncludeLaunchDescription(path, launch_arguments=[("domain", DOMAIN), ("rod", "true")])
    return LaunchDescription([cell, ReadyToTest()])


class TestDemo(unittest.TestCase):
    def test_the_contact_is_the_true_one_for_a_whole_lap_and_rviz_has_its_frame(self):
        with patch.dict(os.environ, ROS_DOMAIN_ID=DOMAIN), Rig(None) as rig:
            contacts = rig.collect_fast(WrenchStamped, "/wrench_transformer/contact/wrench")
            holding = rig.collect_fast(JointState, "/wrench_statics/holding")
            tf = rig.collect_fast(TFMessage, "/tf")
            rod = rig.collect_fast(WrenchStamped, "/flexible_tool/mount/wrench")
            scenes = rig.collect_fast(MarkerArray, "/demo_arm/scene")
            texts = rig.collect_fast(String, story.TRUTH_TOPIC)
            rig.until(lambda: len(contacts) > 100 and holding and rod and texts)
            for step in (Step.LEAVE, Step.PUSH):
                seen = len(texts)
                rig.until(
                    lambda s=step, k=seen: any(s.value in each.data for each in texts[k:]),
                    timeout=120,
                    period=0.1,
                )
            frames = {"tcp", contacts[0].header.frame_id}
            rig.until(lambda: frames <= {t.child_frame_id for m in tf for t in m.transforms})
        assert {each.markers[1].header.frame_id for each in scenes} == {"base_link", "sensor"}
        found = {stamp_of(each): six(each) for each in contacts}
        truths = [story.Truth.from_json(each.data) for each in texts]
        truths = [each for each in truths if each.is_part_known and each.stamp in found]
        assert {Step.PUSH, Step.CARRY, Step.TOUCH_DOWN} <= {each.step for each in truths}
        close([found[each.stamp] for each in truths], [each.contact for each in truths], 0.05)


@launch_testing.post_shutdown_test()
class TestShutdown(unittest.TestCase):
    def test_exit_codes(self, proc_info):
        launch_testing.asserts.assertExitCodes(proc_info)
