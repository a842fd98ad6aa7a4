"""Example profiles, one for each kind of machine."""
