"""Pinned compilers and engines, or the user's own."""
