"""Finds the relation, class or entity that the user named, or says what may have been meant."""

from sparqlmine.errors import SparqlmineError
from sparqlmine.graph.checks import suggestion
from sparqlmine.graph.graph import Graph
from sparqlmine.terms.literals import is_literal


def require_relation(graph: Graph, relation: str) -> None:
    if relation in graph.relations:
        return
    shown, tally = graph.names.short(relation), graph.catalogue.census().get(relation)
    if relation in graph.scope.path_of:
        problem = f"The path {shown} joins no two IRIs. Check the order and direction of its steps."
    elif tally is None:
        problem = f"The graph has no relation {shown}. " + suggestion(
            relation, graph.relations, graph.names
        )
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
        hint = suggestion(name, graph.class_sizes, graph.names)
        raise SparqlmineError(
            f"The graph has no members of a class {graph.names.short(name)}. {hint}"
        )


def entity_named(graph: Graph, typed: str) -> str:
    """The entity that an IRI, or else a label, stands for."""
    triples, names = graph.read(), graph.names
    if is_literal(typed) and triples.mentions(literal := names.term(typed)):
        return literal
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
