"""The integer index, and the structures of which it is made."""
