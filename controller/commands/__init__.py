"""One module for each command. Each imports what it needs inside `run`, so that `--help` is quick."""
