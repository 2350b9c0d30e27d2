"""The part of an IDE that the study changed. It is measured, so it imports nothing heavy."""
