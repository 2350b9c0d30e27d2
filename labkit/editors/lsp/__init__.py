"""Any language server as an `Editor`, and trials of one on a copy of a project."""
