"""The steps of the demo and of the Gazebo tour, in their order."""

from enum import Enum


class Step(str, Enum):
    START = "wait for the nodes"
    PUSH = "a hand pushes the tool"
    PICK = "pick up an unknown part"
    WEIGH = "weigh the part"
    WEIGH_TILTED = "tilt the part, and weigh it again"
    CARRY = "carry the part"
    TOUCH_DOWN = "lower the part until it touches"
    LET_GO = "let go"
    LEAVE = "move away"
