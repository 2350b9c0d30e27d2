"""Readers that turn tools' output into DataFrames, with units in the column names."""
