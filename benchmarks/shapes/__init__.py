"""Generators of large graphs, one for each shape."""
