"""Checks that the flags which narrow a graph name things that it has."""

from collections.abc import Collection
from difflib import get_close_matches

from sparqlmine.errors import SparqlmineError, UsageError
from sparqlmine.sources.triples import Catalogue
from sparqlmine.terms.names import Names
from sparqlmine.terms.scope import Scope


def check_scope(asked: Scope, catalogue: Catalogue, names: Names) -> None:
    """Refuse a mistyped IRI, which would otherwise include or exclude nothing without a word."""
    census = catalogue.census()
    if not census:
        return
    for flag, patterns in (("--include", asked.include), ("--exclude", asked.exclude)):
        for iri in sorted(patterns.iris.difference(census)):
            if not catalogue.mentions(iri):
                raise SparqlmineError(
                    f"{flag}: the graph has no {names.short(iri)}. {suggestion(iri, census, names)}"
                )
        for space in patterns.namespaces:
            is_bare = space.startswith(names.base) and space != names.base
            if is_bare and not any(predicate.startswith(names.base) for predicate in census):
                raise UsageError(
                    f"{flag}: {names.label(space)} has no known prefix. Write the IRI in full."
                )
    for path in asked.paths:
        if path.relation in census or path.relation in asked.reserved:
            shown = names.short(path.relation)
            raise UsageError(f"--path {shown}: that name is taken. Choose another.")
        for predicate, _ in path.steps:
            if predicate not in census:
                shown, hint = names.short(predicate), suggestion(predicate, census, names)
                raise SparqlmineError(f"--path: the graph has no predicate {shown}. {hint}")


def suggestion(typed: str, known: Collection[str], names: Names) -> str:
    by_label = {names.label(iri).lower(): iri for iri in sorted(known, reverse=True)}
    close = get_close_matches(names.label(typed).rpartition(":")[2].lower(), by_label)
    shown = " or ".join(map(names.short, [by_label[label] for label in close] or list(known)[:3]))
    if not shown:
        return "It has none at all: add the file that holds them."
    return f"Did you mean {shown}?" if close else f"It has others, such as {shown}."
