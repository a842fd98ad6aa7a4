"""TOML profiles: what a machine is, and what to tune on it."""
