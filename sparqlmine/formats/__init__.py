"""Rules and predictions as files and as named graphs."""
