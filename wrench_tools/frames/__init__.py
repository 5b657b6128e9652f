"""Where a frame was at a time."""
