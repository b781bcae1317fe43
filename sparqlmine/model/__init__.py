"""Hiding facts, learning to find them again, calibration, and saving what was learned."""
