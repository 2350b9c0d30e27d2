"""Running notebooks, the widget panel, and reports."""

# Altair and nbformat load jsonschema, which spends seconds building this optional parser of IRIs
# if JupyterLab has installed it. Nothing here checks an IRI, so labkit's own processes skip it.
SLOW_IMPORT = "rfc3987_syntax"
