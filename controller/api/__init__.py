"""The HTTP API: one router module for each area, and the models in `schemas`."""
