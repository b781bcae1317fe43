"""The literals of a graph, as columns and as stored texts."""
