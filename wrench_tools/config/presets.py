"""What each driver is confirmed to publish. A fact that is absent here is not confirmed."""

from dataclasses import dataclass

from wrench_tools.spatial.convention import SI


@dataclass(frozen=True)
class Preset:
    """`facts` are declared; `advice` says what is left to the user and to `doctor`."""

    facts: dict[str, str]
    advice: str
    about_is_on_the_tool: bool = True


PRESETS = {
    "ur": Preset(
        SI,
        "the sign is unconfirmed, and the weight is removed only if the pendant has a payload: "
        "check both with doctor. The frame tool0_controller is not in the URDF",
    ),
    "franka_stiffness": Preset(
        {**SI, "sign": "by_robot", "weight": "removed"},
        "this is an estimate from joint torques, and exactly zero near a singularity",
    ),
    "franka_base": Preset(
        {**SI, "sign": "by_robot", "weight": "removed"},
        "the torque is about the base's origin, but the wrench acts on the hand: set input.acts_on",
        about_is_on_the_tool=False,
    ),
    "kuka_lbr": Preset(
        {**SI, "weight": "removed"},
        "the sign is unconfirmed: push the tool and watch. With the driver's default thresholds "
        "and damping, each force reads far too low: give the driver config/kuka_lbr_driver.yaml",
    ),
    "ati": Preset(
        {"sign": "on_robot", "weight": "included"},
        "the units follow the box's setting, and the driver's default frame_id is not the "
        "sensor's frame: check both with doctor",
    ),
    "bota": Preset(
        {**SI, "sign": "on_robot", "weight": "included"},
        "doctor can check how the sensor is mounted",
    ),
    "robotiq": Preset(
        {**SI, "weight": "included"},
        "the sign is unconfirmed: check it with doctor",
    ),
    "gazebo": Preset(
        {**SI, "sign": "on_robot", "weight": "included"},
        "this holds for child_to_parent; for parent_to_child set input.sign to by_robot",
    ),
    "mujoco": Preset(
        {**SI, "sign": "by_robot", "weight": "included"},
        "this is MuJoCo's own sign; behind mujoco_ros2_control set input.sign to on_robot",
    ),
}
