"""From a recording to the files of a sensor or of an arm."""
