"""Answers one question at a time: which objects for a subject and relation, or the reverse."""
