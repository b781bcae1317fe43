"""Triads: which second-degree neighbours should be connected, and by which relation."""
