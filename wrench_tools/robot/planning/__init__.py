"""Motions that keep clear of the cell: a tour for the sensor, and an excitation for the arm."""
