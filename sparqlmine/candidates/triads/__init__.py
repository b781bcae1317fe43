"""Triads: which second-degree neighbours should be connected, and by which relation.

A triad is a path A → B → C of facts. The pair of A and C is closed if a fact joins them, and
otherwise open. Start reading at `finder.py`. Nothing in this package reads the links.
"""
