"""The state of the computer that the service runs on."""
