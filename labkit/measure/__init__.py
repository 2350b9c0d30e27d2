"""Experiments, the runner, run folders, statistics and claims."""
