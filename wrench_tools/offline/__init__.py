"""The driver of the pipeline for recordings, and the reports and plots made from them."""
