"""The first look at a graph."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from sparqlmine.graph.contents import Contents, set_aside
from sparqlmine.graph.graph import Graph
from sparqlmine.graph.literals.attributes import LiteralUse
from sparqlmine.mining.companions import find_companions
from sparqlmine.profiling.links import LinkProfile, profile_links
from sparqlmine.results.wording import labels_for
from sparqlmine.schema.ontology import Ontology
from sparqlmine.sources.blank_paths import PathSuggestion, suggest_paths
from sparqlmine.sources.memory import BYTES_PER_TRIPLE, LEARNING_FACTOR, as_facts
from sparqlmine.vocabularies.common import recognised

if TYPE_CHECKING:
    from sparqlmine.counting.index_engine import IndexEngine

_BYTES_TO_START = 200 << 20
_FEW_LINKED_FACTS = 0.05


@dataclass(frozen=True)
class RelationProfile:
    relation: str
    facts: int
    subjects: int
    objects: int
    functionality: float
    """Subjects over facts: 1 if each subject has one value."""
    inverse_functionality: float
    role: str
    """`head`; `evidence` if it is used only in bodies; or `mirror` if it restates another."""


@dataclass(frozen=True)
class CompanionProfile:
    relation: str
    companion: str
    kind: str
    """`twin`, `inverse` or `symmetric`."""
    share: float


@dataclass(frozen=True)
class LiteralProfile:
    predicate: str
    used_as: str
    """`dates`, `numbers` or `texts` for the calibrated scorer, or `constants` for --constants."""
    triples: int


@dataclass(frozen=True)
class SetAside:
    predicate: str
    reason: str
    triples: int


@dataclass(frozen=True)
class Profile:
    """Lists have the largest first."""

    contents: Contents
    relations: list[RelationProfile]
    companions: list[CompanionProfile]
    classes: dict[str, int]
    named_graphs: list[str]
    label_languages: dict[str, int]
    literals: list[LiteralProfile]
    set_aside: list[SetAside]
    paths: list[PathSuggestion]
    links: LinkProfile | None
    memory_bytes: dict[str, int]
    """A rough estimate of the peak, for `mine` and for the calibrated scorer."""
    next_command: list[str]
    """The command and the flags to add to those of this call."""
    labels: dict[str, str]
    """For the relations and classes that have one."""
    vocabularies: dict[str, str]
    """Those that were recognised, each with what follows from that."""


def profile_of(graph: Graph, engine: "IndexEngine") -> Profile:
    scope = graph.scope
    triples = graph.read()
    constants = {
        predicate: LiteralUse("constants", sum(map(len, subjects.values())))
        for predicate, subjects in graph.repeated_values().items()
    }
    uses = constants | graph.attributes.uses
    contents = graph.contents_using(uses)
    heads = {r: size for r, size in graph.relations.items() if scope.is_head(r)}
    mirrors = Ontology(triples, scope).mirrors(heads)
    relations = [
        RelationProfile(
            relation,
            size.facts,
            size.subjects,
            size.objects,
            functionality=size.subjects / size.facts,
            inverse_functionality=size.objects / size.facts,
            role="mirror" if relation in mirrors else "head" if relation in heads else "evidence",
        )
        for relation, size in graph.relations.items()
    ]
    companions = [
        CompanionProfile(
            one, other, "symmetric" if one == other else "inverse" if inverse else "twin", share
        )
        for one, other, inverse, share in find_companions(engine)
    ]
    aside = [
        SetAside(*row)
        for row in set_aside(scope, triples.census(), graph.relations, contents.links, uses)
    ]
    literals = [
        LiteralProfile(predicate, *use)
        for by_predicate in (graph.attributes.uses, constants)
        for predicate, use in by_predicate.items()
    ]
    paths = suggest_paths(triples, scope, graph.names)
    links = profile_links(engine) if contents.links and contents.facts else None
    held = int(BYTES_PER_TRIPLE * as_facts(triples.sizes, scope))
    command = [
        "semantify" if links and links.facts_with_link_share >= _FEW_LINKED_FACTS else "predict"
    ]
    languages = sorted(triples.label_choice.languages.items(), key=lambda item: (-item[1], item[0]))
    wanted = sum(
        n for tag, n in languages if tag in ("", "mul") or tag[:2] == graph.reading.language[:2]
    )
    if languages and wanted < languages[0][1] / 2:  # the texts are then in that language too
        command += ["--lang", languages[0][0]]
    return Profile(
        contents,
        sorted(relations, key=lambda one: -one.facts),
        sorted(companions, key=lambda one: -graph.relations[one.relation].facts),
        classes=dict(sorted(graph.class_sizes.items(), key=lambda item: -item[1])),
        named_graphs=sorted(graph.graphs.met),
        label_languages=dict(languages),
        literals=sorted(literals, key=lambda one: -one.triples),
        set_aside=sorted(aside, key=lambda one: -one.triples),
        paths=paths,
        links=links,
        memory_bytes={
            "mine": _BYTES_TO_START + held,
            "calibrated": 4 * _BYTES_TO_START + LEARNING_FACTOR * held,
        },
        next_command=command + [part for one in paths for part in ("--path", one.path)]
        if paths or relations
        else [],
        labels=labels_for(graph, {*graph.relations, *graph.class_sizes, *uses}),
        vocabularies=recognised(triples.census(), scope),
    )
