"""Evidence from what entities are called, and from how their texts begin."""
