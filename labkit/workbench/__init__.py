"""Running notebooks, the widget panel, and reports."""

# Altair and nbformat load jsonschema, which spends seconds building this optional parser of IRIs
# if JupyterLab has installed it. Nothing here checks an IRI, so labkit's own processes skip it.
SLOW_IMPORT = "rfc3987_syntax"

# Set in a notebook by labkit's own runner, which has checked the names against this very copy.
CHECKED = "_labkit_checked"
# Set where the run to redraw was measured a moment ago, and so is no recording.
JUST_MEASURED = "_labkit_just_measured"
# Set where the notebook is labkit's own, and is to leave out what failed commands printed.
WITHHOLDING = "_labkit_withholding"

# The key in a chart's output metadata that holds the links to its files.
LINKS = "labkit_links"
