"""Asking a running robot for its URDF and its pose, for `plan`. It publishes nothing."""

from time import monotonic

from rclpy.node import Node
from sensor_msgs.msg import JointState
from std_msgs.msg import String

from wrench_tools import cdr
from wrench_tools.errors import WrenchToolsError
from wrench_tools.nodes import topics
from wrench_tools.nodes.loop import Loop

_LEAST, _MOST = 1.5, 6.0  # seconds of listening: a gripper may have a publisher of its own
_STILL = 0.005  # rad or m


def present_robot(
    namespace: str, urdf: str, joints: dict[str, float]
) -> tuple[str, dict[str, float]]:
    """Fill in whichever of the URDF and the joints' positions is not given."""
    node, prefix = Node("wrench_planner"), f"/{namespace}".rstrip("/")
    texts, found, started = [urdf] if urdf else [], dict(joints), monotonic()

    def on_joints(data: bytes) -> None:
        state = cdr.read_joint_state(data)
        for name, position in zip(state.names, state.position, strict=False):
            if abs(found.setdefault(name, position) - position) > _STILL:
                raise WrenchToolsError(f"{name!r} is moving. Stop the arm")

    def on_text(data: bytes) -> None:
        texts.append(cdr.read_text(data))

    if not joints:
        topics.listen(node, JointState, f"{prefix}/joint_states", on_joints)
    node.create_subscription(
        String, f"{prefix}/robot_description", on_text, topics.latched(), raw=True
    )
    Loop(node).run(
        lambda: 0.1 if monotonic() - started < (_LEAST if texts and found else _MOST) else None
    )
    if not (texts and found):
        raise WrenchToolsError(
            f"nothing came on {prefix}/{'joint_states' if texts else 'robot_description'}. Start "
            "the driver, and name its namespace in --controller"
        )
    return texts[0], found
