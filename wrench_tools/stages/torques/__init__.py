"""The stages that give joint torques, and the estimate of the contact from the efforts."""
