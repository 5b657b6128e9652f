"""Takes a message, runs a list of stages, and returns results. Start in lists.py."""
