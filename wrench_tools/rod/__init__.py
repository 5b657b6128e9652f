"""Flexible tools: a rod that bends and twists, at rest and in motion."""
