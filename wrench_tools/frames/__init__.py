"""Where a frame was at a time, and the one set of rules about stamps and tf."""
