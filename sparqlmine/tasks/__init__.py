"""The jobs that build on the model: the audit, and the scoring of triads."""
