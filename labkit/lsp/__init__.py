"""A client for language servers, and scripts of edits that any `Editor` can play."""
