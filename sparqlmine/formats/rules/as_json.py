"""Writes rules as JSON, and reads them back."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path

from sparqlmine.errors import SparqlmineError
from sparqlmine.formats.rules.context import context_cells
from sparqlmine.formats.rules.writing import figures
from sparqlmine.results.wording import Wording
from sparqlmine.rules.rule import MeasuredRule
from sparqlmine.rules.syntax import rule_text
from sparqlmine.sources.files.data_file import open_text
from sparqlmine.terms.names import Names

_FORMAT, _FORMAT_VERSION = "sparqlmine rules", 1


def rules_as_json(rules: Iterable[MeasuredRule], wording: Wording, cut: str) -> Iterator[str]:
    """A rule on each line. The last brace is left out, since it comes with the checksum."""
    shown = Names(wording.names.base).shortener()
    about = {"format": _FORMAT, "format_version": _FORMAT_VERSION}
    about |= context_cells(wording.names, wording.scope) | ({"steps": cut} if cut else {})
    yield json.dumps(about).removesuffix("}") + ', "rules": ['
    for number, measured in enumerate(rules):
        rule = measured.with_iris().rule
        record = {
            "rule": rule_text(rule, shown),
            "label": wording.labelled_rule(rule),
            **measured.rule._asdict(),
            **{name: getattr(measured, name) for name in (*figures(measured), "entailed")},
        }
        yield ("," if number else "") + "\n" + json.dumps(record, ensure_ascii=False, default=str)
    yield "\n]"


def json_records(path: Path) -> list[dict[str, str]] | None:
    """Each rule as the cells of its row in a table. None for JSON-LD, which is read as RDF."""
    try:
        with open_text(path) as text:
            saved = json.load(text)
        if not isinstance(saved, dict) or "rules" not in saved:
            return None
        if saved.get("format_version", 1) > _FORMAT_VERSION:
            raise SparqlmineError(f"{path} has a newer format. Upgrade sparqlmine.")
        rows = [saved | one | {"rule": one["rule"].strip()} for one in saved.pop("rules")]
    except (AttributeError, KeyError, RecursionError, TypeError, ValueError) as error:
        raise SparqlmineError(
            f"{path} is no JSON file of rules, or is damaged ({error}). "
            "Give a file from `sparqlmine mine`."
        ) from None
    return [{name: str(cell) for name, cell in row.items() if cell is not None} for row in rows]
