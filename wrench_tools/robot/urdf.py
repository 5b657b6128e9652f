"""Reading URDF and xacro, and refusing what Pinocchio would accept without a warning."""

import math
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, TreeBuilder, tostring
from xml.parsers import expat

from wrench_tools.errors import WrenchToolsError, suggestion
from wrench_tools.files import expanded, naming
from wrench_tools.robot.xacro_files import run_xacro
from wrench_tools.spatial.flat import LARGEST

MAX_BYTES = 16 * 2**20
MAX_JOINTS = 256  # Pinocchio's workspace is cubic in the joints that move
MAX_LINKS = 2048
_INERTIA = ("ixx", "ixy", "iyy", "ixz", "iyz", "izz")


@dataclass(frozen=True)
class Inertial:
    """A link's `<inertial>`: the six numbers are about the centre of mass, in the axes `rpy`."""

    mass: float = 0.0
    xyz: tuple[float, ...] = (0.0, 0.0, 0.0)
    rpy: tuple[float, ...] = (0.0, 0.0, 0.0)
    xx_xy_yy_xz_yz_zz: tuple[float, ...] = (0.0,) * 6


@dataclass(frozen=True)
class Joint:
    """A `<joint>`. A follower's value is `multiplier` × its `leader`'s + `offset`."""

    name: str
    kind: str
    parent: str
    xyz: tuple[float, ...]
    rpy: tuple[float, ...]
    axis: tuple[float, ...] = (1.0, 0.0, 0.0)
    effort: float = math.inf
    leader: str | None = None
    multiplier: float = 1.0
    offset: float = 0.0
    limits: tuple[float, ...] = (-math.inf, math.inf)
    speed: float = 0.0  # the limit, if it is known


@dataclass(frozen=True, eq=False)
class Description:
    """A checked URDF. In `xml`, continuous joints are revolute, so each joint has one number."""

    name: str
    links: dict[str, Inertial]
    joint_above: dict[str, Joint]
    xml: str

    @property
    def root(self) -> str:
        return next((link for link in self.links if link not in self.joint_above), "")

    @property
    def moving(self) -> list[Joint]:
        return [joint for joint in self.joint_above.values() if joint.kind != "fixed"]


def read_file(path: str | Path, xacro_args: Mapping[str, str] | None = None) -> Description:
    with naming(expanded(path)):
        return parse(read_text(expanded(path), xacro_args))


def read_text(path: Path, xacro_args: Mapping[str, str] | None) -> str | bytes:
    """Read a URDF, running xacro first if the file's name or the arguments ask for it."""
    _check_size(path.stat().st_size)
    if ".xacro" in path.name.lower() or xacro_args:
        return run_xacro(path, xacro_args or {})
    return path.read_bytes()


def parse(text: str | bytes) -> Description:
    """Check URDF text."""
    _check_size(len(text))
    robot = _xml(text)
    links, joints = robot.findall("link"), robot.findall("joint")
    moving = sum(joint.get("type") != "fixed" for joint in joints)
    if moving > MAX_JOINTS or max(len(links), len(joints)) > MAX_LINKS:
        raise WrenchToolsError(
            f"the URDF has {moving} moving joints and {len(links)} links; "
            f"the limits are {MAX_JOINTS} and {MAX_LINKS}"
        )
    inertials = {link.get("name", ""): _inertial(link) for link in links}
    joint_above: dict[str, Joint] = {}
    for element in joints:
        joint, child = _joint(element), _attribute(element, "child", "link")
        if child in joint_above:
            raise WrenchToolsError(
                f"link {child!r} is the child of both {joint_above[child].name!r} and "
                f"{joint.name!r}, but a URDF must be a tree"
            )
        joint_above[child] = joint
    _check_leaders({joint.name: joint for joint in joint_above.values() if joint.kind != "fixed"})
    bare = Element("robot", {key: robot.attrib[key] for key in ("name",) if key in robot.attrib})
    bare.extend(_bare(element) for element in (*links, *joints))
    return Description(robot.get("name", ""), inertials, joint_above, tostring(bare, "unicode"))


def _check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise WrenchToolsError(f"the URDF has {size / 2**20:.1f} MB; the limit is 16 MB")


def _xml(text: str | bytes) -> Element:
    # Expat without namespaces: Gazebo tags in real URDFs use prefixes that nothing declares.
    builder, parser = TreeBuilder(), expat.ParserCreate()
    parser.StartElementHandler, parser.EndElementHandler = builder.start, builder.end
    try:
        parser.Parse(text.lstrip(), True)
    except (expat.ExpatError, ValueError, LookupError) as error:
        raise WrenchToolsError(f"the URDF is not well-formed XML: {error}") from error
    robot = builder.close()
    if robot.tag != "robot":
        raise WrenchToolsError(f"a URDF starts with <robot>, not <{robot.tag}>")
    if macro := next((each.tag for each in robot.iter() if each.tag.startswith("xacro:")), None):
        raise WrenchToolsError(f"<{macro}> is xacro, not URDF: run xacro, or name the file *.xacro")
    return robot


def _attribute(owner: Element, path: str, name: str, default: str | None = None) -> str:
    element = owner.find(path)
    value = default if element is None else element.get(name, default)
    if value is None:
        tag = path.rpartition("/")[2]
        raise WrenchToolsError(f'{owner.tag} {owner.get("name")!r} lacks <{tag} {name}="…">')
    return value


def _numbers(owner: Element, path: str, name: str, default: str | None = None) -> tuple[float, ...]:
    text = _attribute(owner, path, name, default)
    count = 3 if name in ("xyz", "rpy", "size", "scale") else 1
    words = text.split()
    if len(words) != count or not all(
        re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", word, re.ASCII)
        and abs(float(word)) < LARGEST
        for word in words
    ):
        raise WrenchToolsError(
            f"{owner.tag} {owner.get('name')!r}: <{path.rpartition('/')[2]}> has {name}={text!r}, "
            f"which is not {'a number' if count == 1 else 'three numbers'}"
        )
    return tuple(map(float, words))


def _inertial(link: Element) -> Inertial:
    if link.find("inertial") is None:
        return Inertial()
    (mass,) = _numbers(link, "inertial/mass", "value")
    if mass < 0:
        raise WrenchToolsError(f"link {link.get('name')!r} has a negative mass, {mass} kg")
    return Inertial(
        mass,
        _numbers(link, "inertial/origin", "xyz", "0 0 0"),
        _numbers(link, "inertial/origin", "rpy", "0 0 0"),
        tuple(_numbers(link, "inertial/inertia", name)[0] for name in _INERTIA),
    )


def _joint(element: Element) -> Joint:
    name, kind = element.get("name", ""), element.get("type", "")
    parent = _attribute(element, "parent", "link")
    xyz, rpy = (_numbers(element, "origin", part, "0 0 0") for part in ("xyz", "rpy"))
    if kind == "fixed":  # real URDFs leave <mimic> and a zero axis on these
        return Joint(name, kind, parent, xyz, rpy)
    if kind not in ("revolute", "continuous", "prismatic"):
        raise WrenchToolsError(
            f"joint {name!r} has the type {kind!r}; "
            "only revolute, continuous, prismatic and fixed joints are supported"
        )
    axis = _numbers(element, "axis", "xyz", "1 0 0")
    length = math.hypot(*axis)
    if length < 1e-9:
        raise WrenchToolsError(f"joint {name!r} has a zero axis")
    (effort,) = _numbers(element, "limit", "effort", "0")
    limits, speed = Joint.limits, 0.0
    with suppress(WrenchToolsError):  # no torque depends on them, so a bad one is no reason to stop
        limits = tuple(_numbers(element, "limit", end, "0")[0] for end in ("lower", "upper"))
        speed = max(_numbers(element, "limit", "velocity", "0")[0], 0.0)
    return Joint(
        name, kind, parent, xyz, rpy,
        limits=limits if kind != "continuous" and limits[0] < limits[1] else Joint.limits,
        speed=speed,
        axis=tuple(part / length for part in axis),
        effort=effort if effort > 0 else math.inf,  # exporters write 0 or -1 for "not known"
        leader=None if element.find("mimic") is None else _attribute(element, "mimic", "joint"),
        multiplier=_numbers(element, "mimic", "multiplier", "1")[0],
        offset=_numbers(element, "mimic", "offset", "0")[0],
    )  # fmt: skip


def _check_leaders(moving: Mapping[str, Joint]) -> None:
    for joint in moving.values():
        seen = {joint.name}
        while joint.leader is not None:
            if joint.leader not in moving:
                raise WrenchToolsError(
                    f"joint {joint.name!r} mimics {joint.leader!r}, which is no moving joint. "
                    + suggestion(joint.leader, moving.keys() - {joint.name})
                )
            if joint.leader in seen:
                raise WrenchToolsError(f"joint {joint.name!r} mimics itself, in a loop")
            seen.add(joint.leader)
            joint = moving[joint.leader]


def _bare(element: Element) -> Element:
    """Copy what mechanics needs of a link or a joint, so that a bad mesh tag cannot matter."""
    bare = Element(element.tag, element.attrib)
    for child in element:
        if child.tag in ("inertial", "origin", "parent", "child", "axis", "limit"):
            copy = SubElement(bare, child.tag, child.attrib)
            copy.extend(Element(each.tag, each.attrib) for each in child)
    for each in bare.iter():  # urdfdom reads "1 " as 0
        numeric = (key for key in each.attrib if key not in ("name", "link"))
        each.attrib |= {key: " ".join(each.attrib[key].split()) for key in numeric}
    if bare.get("type") == "continuous":
        bare.set("type", "revolute")
        bare[:] = [child for child in bare if child.tag != "limit"]
        SubElement(bare, "limit", effort="0", velocity="0", lower="0", upper="0")
    return bare
