"""Asking a running robot for its URDF and its pose, for `plan`. It publishes nothing."""

from time import monotonic

from wrench_tools import cdr
from wrench_tools.errors import WrenchToolsError, import_optional
from wrench_tools.nodes.main import ros

Positions = dict[str, float]


def present_robot(namespace: str, urdf: str, joints: Positions) -> tuple[str, Positions]:
    """Fill in whichever of the two is not given."""
    rclpy = import_optional("rclpy", "source ROS 2. Or give the URDF and --joints")
    with ros([]):
        from sensor_msgs.msg import JointState
        from std_msgs.msg import String

        from wrench_tools.nodes.topics import latched, listen

        texts, states = [String(data=urdf)] if urdf else [], list[bytes]()
        node, started = rclpy.create_node("wrench_planner", namespace=namespace), monotonic()
        listen(node, JointState, "joint_states", states.append)
        node.create_subscription(String, "robot_description", texts.append, latched())
        while monotonic() - started < (2 if texts and (joints or states) else 6):
            rclpy.spin_once(node, timeout_sec=0.1)
    found = dict(joints)
    for state in map(cdr.read_joint_state, [] if joints else states):
        for name, position in zip(state.names, state.position, strict=False):
            if abs(found.setdefault(name, position) - position) > 0.005:
                raise WrenchToolsError(f"{name!r} is moving. Stop the arm, or give --joints")
    if not (texts and found):
        raise WrenchToolsError(
            f"nothing came on {'joint_states' if texts else 'robot_description'}. Start the driver "
            "and name its namespace in --controller, or give the URDF and --joints"
        )
    return texts[0].data, found
