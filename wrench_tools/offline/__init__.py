"""The driver of the pipeline for recordings, and `process`."""
