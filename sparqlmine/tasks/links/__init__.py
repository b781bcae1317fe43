"""The candidates of `semantify`: relations for the links that no fact explains."""
