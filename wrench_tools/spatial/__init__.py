"""Poses, wrenches, twists and conventions, for one sample or a batch."""
