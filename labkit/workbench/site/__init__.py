"""A static site of runs."""
