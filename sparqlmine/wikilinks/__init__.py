"""Analyses of the links: what they stand for, and what they add to rules."""
