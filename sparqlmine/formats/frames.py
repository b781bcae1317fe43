"""Tables for notebooks."""

from collections.abc import Iterable, Mapping
from html import escape
from itertools import islice
from typing import Any

from sparqlmine.errors import SparqlmineError

_SHOWN_ROWS = 20


def html_table(rows: Iterable[Mapping[str, object]], columns: Iterable[str], caption: str) -> str:
    names = list(columns)

    def row(tag: str, cells: Iterable[object]) -> str:
        texts = (f"{cell:.3f}" if isinstance(cell, float) else escape(str(cell)) for cell in cells)
        return (
            "<tr>"
            + "".join(f'<{tag} style="text-align: left">{text}</{tag}>' for text in texts)
            + "</tr>"
        )

    body = "".join(
        row("td", (record[name] for name in names)) for record in islice(rows, _SHOWN_ROWS)
    )
    # Jupyter would otherwise take a label between dollar signs for a formula.
    opening = '<table class="tex2jax_ignore mathjax_ignore">'
    return f"{opening}<caption>{escape(caption)}</caption>{row('th', names)}{body}</table>"


def data_frame(rows: Iterable[Mapping[str, object]], columns: Iterable[str]) -> Any:
    try:
        import pandas
    except ImportError:
        raise SparqlmineError(
            'This needs pandas. Install it: pip install ".[pandas]" in the clone.'
        ) from None
    return pandas.DataFrame(list(rows), columns=list(columns))
