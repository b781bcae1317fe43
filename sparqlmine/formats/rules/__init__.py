"""Rules and constraints as files, written and read back."""
