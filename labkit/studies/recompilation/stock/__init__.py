"""Did the study's changes reach GHC? Stock compilers, on the same generated project."""
