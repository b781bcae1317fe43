"""Descriptions of a graph: what it holds, what its links stand for, and what they add."""
