"""Thin commands over the public API; the only package that prints."""
