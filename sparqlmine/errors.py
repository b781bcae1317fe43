"""The errors that sparqlmine raises. Each message names a cause and a remedy.

A message names an option by its flag. On its way out to a Python caller, messages.py rewrites
the flags as keywords.
"""


class SparqlmineError(Exception):
    """The root of all errors that are the input's fault, not the program's."""

    with_flags: str | None = None
    """The message for the command line, once the error's own has been rewritten for Python."""


class UsageError(SparqlmineError):
    """An option has a value that cannot be right, whatever the graph holds."""


class EndpointError(SparqlmineError):
    """A server failed, or gave an answer that cannot be trusted."""


class RefusedError(EndpointError):
    """A server will not run this query, however often it is asked."""


class TooHeavyError(EndpointError):
    """A server gave up on a query. Asking for less at a time may work."""


class UncountedError(EndpointError):
    """A server gave up on a count, and splitting it did not help."""
