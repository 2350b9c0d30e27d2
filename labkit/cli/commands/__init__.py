"""A module per command that makes no run. Its docstring is the help, `command` the code."""
