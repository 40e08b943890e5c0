"""Frozen data and the errors."""
