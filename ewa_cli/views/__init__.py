"""Framing, the up axis, orbits and camera paths."""
