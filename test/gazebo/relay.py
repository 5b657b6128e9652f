"""Carries the topics of a bridge file where ros_gz_bridge is missing. Usage: relay.py FILE

It runs on Gazebo's own Python, and knows only the pairs of types that the demo uses.
"""

import signal
import sys
from importlib import import_module
from pathlib import Path

import rclpy
import yaml
from gz.msgs11 import boolean_pb2, clock_pb2, joint_trajectory_pb2, model_pb2, wrench_pb2
from gz.transport14 import Node

GZ_TYPES = {
    kind.DESCRIPTOR.full_name: kind
    for kind in (
        boolean_pb2.Boolean,
        clock_pb2.Clock,
        joint_trajectory_pb2.JointTrajectory,
        model_pb2.Model,
        wrench_pb2.Wrench,
    )
}


def copy_header(gz, ros):
    ros.stamp.sec, ros.stamp.nanosec = gz.stamp.sec, gz.stamp.nsec
    labels = [entry.value[0] for entry in gz.data if entry.key == "frame_id"]
    ros.frame_id = "".join(labels).replace("::", "/")


def copy_clock(gz, ros):
    ros.clock.sec, ros.clock.nanosec = gz.sim.sec, gz.sim.nsec


def copy_wrench(gz, ros):
    copy_header(gz.header, ros.header)
    for source, target in ((gz.force, ros.wrench.force), (gz.torque, ros.wrench.torque)):
        target.x, target.y, target.z = source.x, source.y, source.z


def copy_joints(gz, ros):
    copy_header(gz.header, ros.header)
    for joint in gz.joint:
        ros.name.append(joint.name)
        ros.position.append(joint.axis1.position)
        ros.velocity.append(joint.axis1.velocity)
        ros.effort.append(joint.axis1.force)


def copy_bool(ros, gz):
    gz.data = ros.data


def copy_trajectory(ros, gz):
    gz.joint_names.extend(ros.joint_names)
    for point in ros.points:
        time = {"sec": point.time_from_start.sec, "nsec": point.time_from_start.nanosec}
        state = {key: getattr(point, key) for key in ("positions", "velocities", "effort")}
        gz.points.add(time_from_start=time, **state)


COPIES = {"Clock": copy_clock, "WrenchStamped": copy_wrench, "JointState": copy_joints}
COPIES |= {"Bool": copy_bool, "JointTrajectory": copy_trajectory}


def connect(ros, gz, topic_name, ros_type_name, gz_type_name, direction, publisher_queue=10):
    package, _, name = ros_type_name.split("/")
    ros_type, gz_type = getattr(import_module(f"{package}.msg"), name), GZ_TYPES[gz_type_name]
    if direction == "ROS_TO_GZ":
        outlet, sent_type = gz.advertise(topic_name, gz_type), gz_type
    else:
        outlet, sent_type = ros.create_publisher(ros_type, topic_name, publisher_queue), ros_type

    def forward(received):
        COPIES[name](received, message := sent_type())
        outlet.publish(message)

    if direction == "ROS_TO_GZ":
        ros.create_subscription(ros_type, topic_name, forward, 10)
    else:
        assert direction == "GZ_TO_ROS"
        gz.subscribe(gz_type, topic_name, forward)


if __name__ == "__main__":
    rclpy.init()
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Gazebo's threads do not survive a slow exit
    nodes = rclpy.create_node("relay"), Node()
    for entry in yaml.safe_load(Path(sys.argv[1]).read_text()):
        connect(*nodes, **entry)
    rclpy.spin(nodes[0])
