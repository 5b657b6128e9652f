"""A URDF with an identified arm's inertials. All else in it stays as it was."""

from xml.dom import expatbuilder
from xml.dom.minidom import Document, Element

import numpy as np

from wrench_tools.robot.arm import Arm
from wrench_tools.robot.identification.bodies import pseudo_inertia
from wrench_tools.robot.tree import Tree, pin, spatial_inertia
from wrench_tools.spatial.arrays import Array
from wrench_tools.spatial.payload import INERTIA_INDICES


def with_new_inertials(text: str | bytes, tree: Tree, arm: Arm) -> str:
    """Give each joint's child link the change of that joint's body. `tree` is the model of `text`.

    If that link alone would be impossible, it gets the whole body, and the links fixed to it
    get no mass.
    """
    document = expatbuilder.parseString(text.lstrip(), namespaces=False)
    links = {
        each.getAttribute("name"): each for each in _children(document.documentElement, "link")
    }
    identified = tree.with_arm(arm).model
    for joint in arm.joints:
        link, index = tree.link_of(joint), tree.model.getJointId(joint)
        new, old = (m.inertias[index].toDynamicParameters() for m in (identified, tree.model))
        own = spatial_inertia(tree.inertials[link]).toDynamicParameters() + new - old
        is_possible = np.linalg.eigvalsh(pseudo_inertia(own))[0] > 0
        for name in [link] if is_possible else tree.rigid_with(link):
            for inertial in _children(links[name], "inertial"):
                links[name].removeChild(inertial)
        links[link].appendChild(_inertial(document, own if is_possible else new))
    return f"{document.toxml()}\n"


def _children(parent: Element | None, tag: str) -> list[Element]:
    nodes = parent.childNodes if parent else ()
    return [each for each in nodes if isinstance(each, Element) and each.tagName == tag]


def _inertial(document: Document, parameters: Array) -> Element:
    body = pin.Inertia.FromDynamicParameters(parameters)
    inertial = document.createElement("inertial")
    tags = {
        "origin": {"xyz": body.lever, "rpy": (0, 0, 0)},
        "mass": {"value": body.mass},
        "inertia": {key: body.inertia[at] for key, at in INERTIA_INDICES.items()},
    }
    for tag, attributes in tags.items():
        element = inertial.appendChild(document.createElement(tag))
        for key, numbers in attributes.items():
            element.setAttribute(key, " ".join(f"{x:.12g}" for x in np.ravel(numbers)))
    return inertial
