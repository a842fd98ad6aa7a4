"""Drivers for machines that speak lines of text: GRBL, Marlin and plain commands."""
