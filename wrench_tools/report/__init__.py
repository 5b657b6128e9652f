"""`report`: one HTML page about a recording, to hand to a colleague."""
