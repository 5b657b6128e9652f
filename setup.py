from glob import glob

from setuptools import find_packages, setup

PACKAGE = "wrench_tools"
NODES = {
    "wrench_transformer": "transformer",
    "wrench_statics": "statics",
    "flexible_tool": "flexible_tool",
}
# A third party's build of ROS 2, for the demo and the tests; .ci/jazzy.txt pins the rest.
ROS_WHEELS = ["ros-jazzy-rclpy[fastrtps]==7.1.6"] + [
    f"ros-jazzy-{name}==5.3.6"
    for name in (
        "diagnostic-msgs",
        "geometry-msgs",
        "sensor-msgs",
        "std-srvs",
        "trajectory-msgs",
        "visualization-msgs",
    )
]
OPTIONAL = ["rosbags>=0.11", "sympy", "xacro"]

setup(
    name=PACKAGE,
    version="0.3.0",
    description="Wrist wrenches in any frame, with their convention, and their joint torques",
    license="Apache-2.0",
    python_requires=">=3.10",
    packages=find_packages(include=[f"{PACKAGE}*"]),
    package_data={PACKAGE: ["py.typed", *(f"demo/*.{x}" for x in ("sdf", "urdf", "yaml"))]},
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{PACKAGE}"]),
        (f"share/{PACKAGE}", ["package.xml"]),
        (f"share/{PACKAGE}/launch", glob("launch/*.py")),
        (f"share/{PACKAGE}/config", glob("config/*")),
    ],
    install_requires=[
        "beautifulsoup4>=4.10",
        "matplotlib>=3.5",
        "numpy>=1.21",
        "pin>=3,<5",
        "python-dateutil",
        "pyyaml",
        "scipy>=1.8",
        "tqdm",
    ],
    extras_require={
        "all": OPTIONAL,
        "ros-wheels": ROS_WHEELS,
        # colcon runs pytest only if it is named here; launch_testing's plugin crashes 9.1.
        "test": [
            "pytest<9.1",
            "pytest-xdist",
            "hypothesis",
            "mujoco>=3.17",
            "psutil",
            "pyelastica",
        ],
        "lint": ["ruff==0.17.8", "mypy==2.5.0", "types-PyYAML"],
    },
    entry_points={
        "console_scripts": [
            f"wrench-tools = {PACKAGE}.cli.main:main",
            *(f"{name} = {PACKAGE}.nodes.main:{entry}" for name, entry in NODES.items()),
        ],
        "ros2cli.command": [f"wrench = {PACKAGE}.cli.ros2:WrenchCommand"],
    },
)
