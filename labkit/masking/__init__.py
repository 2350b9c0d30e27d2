"""Keep the secrets in a user's commands out of all that labkit stores or shows."""
