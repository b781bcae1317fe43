"""Predictions and findings, with their reasons and their edits."""
