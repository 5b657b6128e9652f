"""Identifying an arm from its joint states: masses, friction, rotors and offsets."""
