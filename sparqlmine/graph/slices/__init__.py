"""A bounded part of a large graph, around the members of one class."""
