"""What well-known vocabularies mean. docs/scope.md lists the keys of a preset."""
