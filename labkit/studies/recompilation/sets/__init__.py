"""The HLS study's two sets of benchmarks: what the notebooks that run them share."""
