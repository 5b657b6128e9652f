"""The stages that a wrench goes through. Start reading at `pipeline.py`."""
