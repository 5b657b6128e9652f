"""One file for each stage of the pipeline. pipeline/lists.py puts them in their order."""
