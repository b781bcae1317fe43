"""A source seen through a scope: as an integer index, or as a view on a database."""
