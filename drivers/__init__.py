"""Wires to machines, and simulated machines that speak them."""
