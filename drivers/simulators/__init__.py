"""Simulated machines, each a made-up process behind a real wire protocol."""
