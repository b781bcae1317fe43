"""IRIs, prefixes and labels, and the scope that gives IRIs their roles."""
