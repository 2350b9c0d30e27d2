"""`--fix`: small edits against a leak, each built and run in a copy."""
