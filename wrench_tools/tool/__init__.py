"""The tool state, and all that changes it: held parts, tool changes, the tare and the drift."""
