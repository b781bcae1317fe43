"""Measuring predictions against hidden facts and later releases."""
