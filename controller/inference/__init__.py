"""Numerics, kept out of the event loop in a process pool."""
