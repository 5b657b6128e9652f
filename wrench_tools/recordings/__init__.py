"""Bags, tables and plots, without ROS."""
