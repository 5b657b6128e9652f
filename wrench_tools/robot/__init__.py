"""The rigid model of a robot, on Pinocchio."""
