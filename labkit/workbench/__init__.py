"""Running notebooks, the widget panel, and reports."""
