"""The parameters of the nodes, their file, and the presets for drivers."""
