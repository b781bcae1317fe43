"""The predictions that a run keeps, with their reasons."""
