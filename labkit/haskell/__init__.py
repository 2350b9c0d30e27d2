"""What the studies and the analyses share about GHC."""
