"""The answers to one question: the objects for a subject and a relation, or the reverse."""
