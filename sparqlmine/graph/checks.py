"""Checks that a graph has what the user named, and says what may have been meant."""

from __future__ import annotations

from collections.abc import Collection
from difflib import get_close_matches
from typing import TYPE_CHECKING

from sparqlmine.errors import SparqlmineError, UsageError
from sparqlmine.graph.names import Names
from sparqlmine.graph.scope import Scope
from sparqlmine.graph.triples import Catalogue

if TYPE_CHECKING:
    from sparqlmine.graph.graph import Graph


def check_scope(asked: Scope, catalogue: Catalogue, names: Names) -> None:
    """A mistyped flag would otherwise narrow the graph in silence, or fail to."""
    census = catalogue.census()
    if not census:
        return
    for flag, patterns in (("--include", asked.include), ("--exclude", asked.exclude)):
        for iri in sorted(patterns.iris.difference(census)):
            if not catalogue.mentions(iri):
                raise SparqlmineError(
                    f"{flag}: the graph has no {names.short(iri)}. {_hint(iri, census, names)}"
                )
        for space in patterns.namespaces:
            is_bare = space.startswith(names.base) and space != names.base
            if is_bare and not any(predicate.startswith(names.base) for predicate in census):
                raise UsageError(
                    f"{flag}: {names.label(space)} has no known prefix. Write the IRI in full."
                )
    for path in asked.paths:
        if path.relation in census or path.relation in asked.reserved:
            raise UsageError(
                f"--path {names.short(path.relation)}: that name is taken. Choose another."
            )
        for predicate, _ in path.steps:
            if predicate not in census:
                hint = _hint(predicate, census, names)
                raise SparqlmineError(
                    f"--path: the graph has no predicate {names.short(predicate)}. {hint}"
                )


def require_relation(graph: Graph, relation: str) -> None:
    if relation in graph.relations:
        return
    shown, tally = graph.names.short(relation), graph.catalogue.census().get(relation)
    if relation in graph.scope.path_of:
        problem = f"The path {shown} joins no two IRIs. Check the order and direction of its steps."
    elif tally is None:
        problem = (
            f"The graph has no relation {shown}. {_hint(relation, graph.relations, graph.names)}"
        )
    elif tally.between_iris:
        problem = f"{shown} is out of scope. Change --include, --exclude or --preset."
    else:
        problem = f"{shown} has only literals or blank nodes. Choose another, or name a --path."
    raise SparqlmineError(problem)


def require_class(graph: Graph, name: str) -> None:
    if name not in graph.class_sizes:
        hint = _hint(name, graph.class_sizes, graph.names)
        raise SparqlmineError(
            f"The graph has no members of a class {graph.names.short(name)}. {hint}"
        )


def entity_named(graph: Graph, typed: str) -> str:
    """The entity that an IRI, or else a label, stands for."""
    triples, names = graph.read(), graph.names
    if triples.mentions(
        iri := names.expand(str(typed).removeprefix("<").removesuffix(">"))
    ) and graph.scope.is_entity(iri):
        return iri
    labels = triples.labels(triples.terms)
    shown = {iri: labels.get(iri) or names.label(iri) for iri in triples.terms if iri[0] != "_"}
    words = str(typed).replace("_", " ").casefold()
    found = [iri for iri, label in shown.items() if words in label.replace("_", " ").casefold()]
    same = [iri for iri in found if len(shown[iri]) == len(words)]
    if len(same) == 1:
        return same[0]
    some = " or ".join(names.short(iri) for iri in sorted(same or found, key=len)[:3])
    hint = f"Did you mean {some}?" if some else "Give its IRI or its label."
    raise SparqlmineError(
        f"The graph has {'more than one' if same else 'no'} entity {typed}. {hint}"
    )


def _hint(typed: str, known: Collection[str], names: Names) -> str:
    by_label = {names.label(iri).lower(): iri for iri in sorted(known, reverse=True)}
    close = get_close_matches(names.label(typed).rpartition(":")[2].lower(), by_label)
    shown = " or ".join(map(names.short, [by_label[label] for label in close] or list(known)[:3]))
    if not shown:
        return "It has none at all: add the file that holds them."
    return f"Did you mean {shown}?" if close else f"It has others, such as {shown}."
