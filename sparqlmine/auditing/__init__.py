"""Finds wrong facts, missing values and duplicates, as exceptions to mined constraints."""
