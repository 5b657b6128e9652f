"""The pictures of the verbs and of the report, by Matplotlib."""
