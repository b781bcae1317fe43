"""The evidence for a triple as numbers: one module for each kind. `sources.py` lists them."""
