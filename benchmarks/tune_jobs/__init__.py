"""The jobs on which the tuner is held against a grid. Each writes its input into a folder."""
