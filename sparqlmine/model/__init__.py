"""The confidence of a triple: start at `model.py`. docs/confidence.md has the reasoning."""
