"""Snapshots of a running program's heap, as a graph of who holds what."""
