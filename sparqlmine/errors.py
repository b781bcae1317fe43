"""The errors that sparqlmine raises. Each message names a cause and a remedy."""


class SparqlmineError(Exception):
    """The root of all errors that are the input's fault, not the program's."""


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
