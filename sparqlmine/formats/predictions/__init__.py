"""Predictions and findings as files and named graphs, written and read back."""
