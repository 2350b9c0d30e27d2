"""Tables in, Altair charts and HTML out. Nothing here knows a study."""
