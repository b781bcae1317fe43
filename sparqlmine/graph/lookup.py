"""Checks that a graph has what a job needs or the user named, and otherwise says what to do."""

import shlex
from collections.abc import Iterable

from sparqlmine.errors import SparqlmineError, UsageError
from sparqlmine.graph.checks import suggestion
from sparqlmine.graph.graph import Graph
from sparqlmine.sources.blank_paths import blank_share_is_large, suggest_paths
from sparqlmine.terms.literals import is_literal
from sparqlmine.terms.names import normal_form


def path_advice(graph: Graph) -> list[str]:
    if graph.scope.paths or not blank_share_is_large(graph.scope, graph.catalogue.census()):
        return []
    advice = "Many edges have a blank node, and are not used unless you name a path through it"
    if not graph.in_memory:
        return [f"{advice}. `sparqlmine profile` suggests some."]
    found = suggest_paths(graph.read(), graph.scope, graph.names)
    flags = "".join(f"\n  --path {shlex.quote(one.path)}" for one in found)
    return [f"{advice}. The commonest:{flags}"] if found else []


def require_facts(graph: Graph, heads: Iterable[str] = ()) -> None:
    if not graph.catalogue.census():
        raise SparqlmineError("The source holds no triples. Check that it is the right one.")
    if not graph.relations:
        aside = ", ".join(f"{n:,} {why}" for why, n in graph.contents.set_aside.items())
        aside = aside and f" (set aside: {aside})"
        usual = "Add the file with the facts, or check --include, --exclude and --preset."
        remedy = "".join(path_advice(graph)) or usual
        raise SparqlmineError(f"The source holds no facts between IRIs{aside}. {remedy}")
    if graph.scope.subject_class:
        require_class(graph, graph.scope.subject_class)
    for head in (*graph.scope.path_of, *heads):
        require_relation(graph, head)


def require_links(graph: Graph) -> None:
    link = graph.names.short(graph.scope.link_predicate)
    if not graph.contents.links:
        raise SparqlmineError(
            f"The graph has no {link} links. Add the file that holds them, name their predicate "
            "with --link-predicate, or use `predict`, which needs none."
        )
    if graph.scope.link_predicate in graph.relations:
        raise UsageError(
            f"{link} cannot be both the link and a relation. Drop it from --include or --head."
        )


def require_relation(graph: Graph, relation: str) -> None:
    if relation in graph.relations:
        return
    shown, tally = graph.names.short(relation), graph.catalogue.census().get(relation)
    if relation in graph.scope.path_of:
        problem = f"The path {shown} joins no two IRIs. Check the order and direction of its steps."
    elif relation in graph.reading.scope.exclude:
        problem = (
            f"--exclude leaves {shown} out of the whole graph. To keep it only out of the bodies "
            "of rules, give it to `mine` with --exclude-body instead."
        )
    elif tally is None:
        hint = suggestion(relation, graph.relations, graph.names)
        problem = f"The graph has no relation {shown}. {hint}"
    elif tally.between_iris:
        problem = f"{shown} is out of scope. Change --include, --exclude or --preset."
    else:
        problem = (
            f"{shown} has only literals or blank nodes. A literal can only be a constant in a "
            "rule, and is predicted only if it is short and repeated. "
            "Choose another, or name a --path."
        )
    raise SparqlmineError(problem)


def require_class(graph: Graph, name: str) -> None:
    if name not in graph.class_sizes:
        shown, hint = graph.names.short(name), suggestion(name, graph.class_sizes, graph.names)
        raise SparqlmineError(f"The graph has no members of a class {shown}. {hint}")


def entity_named(graph: Graph, typed: str) -> str:
    """The entity that an IRI, or else a label, stands for."""
    triples, names = graph.read(), graph.names
    if is_literal(typed) and triples.mentions(literal := names.term(typed)):
        return literal
    iri = names.expand(str(typed))
    if triples.mentions(iri) and graph.scope.is_entity(iri):
        return iri
    labels = triples.labels(triples.terms)
    shown = {iri: labels.get(iri) or names.label(iri) for iri in triples.terms if iri[0] != "_"}
    words = _comparable(str(typed))
    found = [iri for iri, label in shown.items() if words in _comparable(label)]
    same = [iri for iri in found if _comparable(shown[iri]) == words]
    if len(same) == 1:
        return same[0]
    some = " or ".join(names.short(iri) for iri in sorted(same or found, key=len)[:3])
    hint = f"Did you mean {some}?" if some else "Give its IRI or its label."
    how_many = "more than one" if same else "no"
    raise SparqlmineError(f"The graph has {how_many} entity {typed}. {hint}")


def _comparable(label: str) -> str:
    return normal_form(label).replace("_", " ").casefold()
