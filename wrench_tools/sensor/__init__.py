"""What is known, and can be found out, about a sensor."""
