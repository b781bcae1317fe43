"""How an option is declared, the options for reading a graph, and their names in messages."""
