"""The edits that can cure a leak, one module for each sort."""
