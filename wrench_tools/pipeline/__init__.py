"""Samples in, samples out, without ROS."""
