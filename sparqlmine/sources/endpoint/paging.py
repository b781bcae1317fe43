"""Gets all rows of a query, and checks them against a count, since servers cut answers silently."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import product
from math import ceil, log

from sparqlmine.errors import EndpointError, RefusedError, TooHeavyError
from sparqlmine.runtime.templates import query
from sparqlmine.sources.endpoint.checkpoint import Checkpoint
from sparqlmine.sources.endpoint.client import Answer, Client

PAGE_ROWS = 100_000
_BUCKET_ROWS = 20_000
_PAGES_PER_BUCKET = 10
"""Each bucket makes the server go through all rows, so it must spare so many pages."""
Rows = set[tuple[str, ...]]


class Pager:
    """The queries must yield distinct rows, and no blank nodes unless a method says so."""

    def __init__(self, client: Client, graphs: tuple[str, ...] = ()) -> None:
        self.client, self.graphs, self.checkpoint = client, graphs, Checkpoint()

    def count(self, text: str, *, fresh: bool = False) -> int:
        """The one number of a COUNT query. A missing row is a failure, not zero."""
        answer = self.client.select(text, self.graphs) if fresh else self._answer(text)
        if len(answer.rows) != 1 or not "".join(answer.rows[0])[1:].isdecimal():
            raise TooHeavyError(f"{self.client.name} answered a count with no number.")
        self.checkpoint.put(text, answer)
        return int(answer.rows[0][0][1:])

    def packed(self, text: str, variables: Sequence[str]) -> Rows | None:
        """The rows of a query of IRIs and counts in one request, or None if they must be paged."""
        wrapped = query("packed", select=text, texts=_as_text(variables), limit=str(PAGE_ROWS))
        try:
            answer = self._answer(wrapped)
        except RefusedError:
            return None
        if [len(row) for row in answer.rows] != [2]:
            return None
        total, cell = (value[1:] for value in answer.rows[0])
        rows = {tuple(line.split(" ")) for line in cell.split("|") if line}
        # An invalid IRI may hold either separator, which shows in one of the two numbers.
        whole = total == str(len(rows)) and all(len(row) == len(variables) for row in rows)
        if not whole or len(rows) == PAGE_ROWS:
            return None
        self.checkpoint.put(wrapped, answer)
        return {tuple(v and ('"' if v.isdecimal() else "<") + v for v in row) for row in rows}

    def rows(self, text: str, expected: int | None = None, *, only_iris: bool = False) -> Rows:
        """Tries unordered pages, then sorted pages, then hash buckets, until the count agrees.

        Under a low cap, rows that have `only_iris` are first asked for in packed buckets.
        """
        counting = query("row_count", select=text)
        asked = [counting]
        first = self._page(text, 0, asked)
        variables = " ".join(f"?{name}" for name in first.variables)

        def in_buckets(total: int) -> Rows:
            parts = _buckets(text, first.variables, digits=1)
            return set().union(*(self._pages(part, total, asked) for part in parts))

        with suppress(TooHeavyError):  # pages are lighter
            if only_iris and (packed := self._packed_buckets(text, first)):
                return packed
        in_order = query("sorted", select=text, variables=variables)
        ways: list[Callable[[int], Rows]] = [
            lambda total: self._pages(text, total, asked, first),
            lambda total: self._pages(in_order, total, asked),
            in_buckets,
        ]
        for attempt, way in enumerate(ways):
            total = self.count(counting) if expected is None else expected
            rows = way(total)
            # Pages are fetched over time, so the count must also be the same after them.
            settled = expected is not None or (not attempt and len(first.rows) == total)
            if len(rows) == total and (settled or self.count(counting, fresh=True) == total):
                return rows
            self.checkpoint.forget(asked)
        raise TooHeavyError(
            f"{self.client.name} counts {total:,} rows but sends {len(rows):,}: "
            "it cuts its answers, or its data is changing."
        )

    def _packed_buckets(self, text: str, first: Answer) -> Rows | None:
        """None if pages take few requests too, or if the buckets do not add up to the count."""
        counting = query("row_count", select=text)
        total = self.count(counting)
        digits = ceil(log(max(1, total / _BUCKET_ROWS), 16))
        if total <= _PAGES_PER_BUCKET * 16**digits * len(first.rows):
            return None
        rows: Rows = set()
        for part in _buckets(text, first.variables, digits):
            if (found := self.packed(part, first.variables)) is None:
                return None
            rows.update(tuple("<" + value[1:] for value in row) for row in found)
        return rows if len(rows) == total == self.count(counting, fresh=True) else None

    def rows_with_blank_nodes(self, text: str) -> Rows:
        """All rows from one answer, since a blank node's label means nothing in another.

        Virtuoso caps its answers, but names blank nodes by lasting IRIs, so it alone is paged.
        """
        counting = query("row_count", select=text)
        total = self.count(counting)
        if not total:
            return set()
        answer = self._answer(text)
        rows = set(map(tuple, answer.rows))
        if len(rows) == total:
            self.checkpoint.put(text, answer)
            return rows
        labels = {value[1:] for row in rows for value in row if value.startswith("_")}
        if labels and all(label.startswith("nodeID://") for label in labels):
            return self.rows(text, total)
        self.checkpoint.forget([counting])
        raise TooHeavyError(
            f"{self.client.name} sends only {len(rows):,} of {total:,} triples with blank nodes "
            "in one answer, and blank nodes cannot be matched between answers. "
            "Raise the server's limit on rows, or read a dump of it."
        )

    def _answer(self, text: str) -> Answer:
        return self.checkpoint.get(text) or self.client.select(text, self.graphs)

    def _pages(self, text: str, total: int, asked: list[str], first: Answer | None = None) -> Rows:
        """A short page is not the end, since servers cap their answers."""
        rows: Rows = set()
        received, page = 0, first or self._page(text, 0, asked)
        while page.rows:
            received += len(page.rows)
            before = len(rows)
            rows.update(map(tuple, page.rows))
            has_repeats = len(rows) - before < len(page.rows)  # then the pages prove nothing
            if received >= total or has_repeats:
                break
            page = self._page(text, received, asked)
        return rows

    def _page(self, text: str, offset: int, asked: list[str]) -> Answer:
        paged = query("page", select=text, limit=str(PAGE_ROWS), offset=str(offset))
        asked.append(paged)
        if (answer := self.checkpoint.get(paged)) is None:
            answer = self.client.select(paged, self.graphs)
            if not all(name.isidentifier() for name in answer.variables):
                raise EndpointError(
                    f"{self.client.name} answered another query than ours. Check its URL."
                )
            self.checkpoint.put(paged, answer)
        return answer


def _buckets(text: str, variables: Sequence[str], digits: int) -> list[str]:
    """Queries that share out a query's rows, by the first digits of their hashes."""
    parts = {"variables": " ".join(f"?{name}" for name in variables), "texts": _as_text(variables)}
    starts = map("".join, product("0123456789abcdef", repeat=digits))
    return [query("bucket", select=text, start=start, **parts) for start in starts]


def _as_text(variables: Sequence[str]) -> str:
    """The arguments of a CONCAT that joins a row's values with spaces."""
    return ', " ", '.join(f'COALESCE(STR(?{name}), "")' for name in variables)
