"""The experiments that run on the user's own work."""
