"""Verdicts in their Turtle file and in sheets, written and read back."""
