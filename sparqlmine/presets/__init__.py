"""Scopes for well-known graphs, a TOML file each. docs/scope.md lists the keys."""
