"""The first steps of every job: choose the engine, read the graph, and check that it will do."""

import shlex
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

from sparqlmine.api.results import Summary
from sparqlmine.counting.choice import EngineChoice, choose_engine
from sparqlmine.errors import SparqlmineError, UsageError
from sparqlmine.graph.graph import Graph
from sparqlmine.graph.lookup import require_class, require_relation
from sparqlmine.mining.budget import Budget
from sparqlmine.mining.workers import Workers
from sparqlmine.parallel import available_cores
from sparqlmine.rules.rule import MeasuredRule
from sparqlmine.schema.ontology import Ontology
from sparqlmine.settings import (
    Budgeting,
    GraphSettings,
    HoldOutSettings,
    JobSettings,
    PredictSettings,
    listed,
)
from sparqlmine.sources.blank_paths import blank_share_is_large, suggest_paths

if TYPE_CHECKING:
    from sparqlmine.tasks.method import Method, ScorerName


@dataclass(frozen=True)
class Job:
    graph: Graph
    choice: EngineChoice
    heads: tuple[str, ...]
    workers: Workers
    with_entailed: bool
    mines: bool = True
    """False if the rules are given."""
    constants: bool = False
    """Whether rules with constants are mined."""

    @classmethod
    def on(cls, graph: Graph, settings: JobSettings) -> "Job":
        workers = Workers(settings.jobs or available_cores(), settings.scheduler)
        heads = tuple(sorted(set(map(graph.names.iri, listed(settings.heads)))))
        if workers.scheduler:
            if settings.engine == "sparql":
                raise UsageError(
                    "With --engine sparql the database does the counting. Drop --scheduler."
                )
            if settings.changed(Budgeting):
                raise UsageError(
                    "A cluster takes no budget. Drop --scheduler, or --time-limit and --steps."
                )
            workers.check()
            graph.require_memory("--scheduler", "Drop it")
        choice = choose_engine(graph, "index" if workers.scheduler else settings.engine)
        return cls(graph.admitting(heads), choice, heads, workers, settings.entailed)

    @classmethod
    def for_learning(cls, graph: Graph, settings: GraphSettings, who: str, remedy: str) -> "Job":
        """A job on the index, whose graph must fit in memory together with a model's examples."""
        graph.require_memory(who, remedy, learning=True)
        return cls.on(graph, settings.converted(JobSettings, engine="index"))

    def with_constants(self, asked: bool) -> "Job":
        """With short repeated literals as constants, if asked or if a head has such values."""
        graph = self.graph
        of_heads = graph.repeated_values(self.heads) if self.heads else {}
        if not (asked or of_heads):
            return self
        values = graph.repeated_values() | of_heads
        return replace(self, graph=graph.with_constants(values), constants=True)

    @property
    def jobs(self) -> int:
        return self.workers.jobs

    def check(self, *, links: bool = False) -> None:
        require_facts(self.graph, self.heads)
        if links:
            require_links(self.graph)

    @cached_property
    def ontology(self) -> Ontology:
        return Ontology(self.graph.catalogue, self.graph.scope)

    @cached_property
    def mirrors(self) -> frozenset[str]:
        """The relations that are left out as heads, because they only restate another."""
        if self.with_entailed or self.heads or not self.mines:
            return frozenset()
        heads = {r: size for r, size in self.graph.relations.items() if self.graph.scope.is_head(r)}
        return frozenset(self.ontology.mirrors(heads))

    def method(
        self, scorer: "ScorerName", on_links: bool, settings: PredictSettings | HoldOutSettings
    ) -> "Method":
        """A scorer with its usual search, as the settings change it."""
        from sparqlmine.tasks.method import Method

        richer = {"constants": settings.constants or self.constants, "types": settings.types}
        usual = Method.usual(scorer, on_links, self.heads, settings.limits, settings.seed, **richer)
        return replace(usual, budget=budget_of(settings) or None)

    def shown(self, rules: list[MeasuredRule]) -> list[MeasuredRule]:
        """The rules with the entailed ones marked, or else left out."""
        marked = [replace(m, entailed=True) if self.ontology.entails(m.rule) else m for m in rules]
        return marked if self.with_entailed else [m for m in marked if not m.entailed]

    def summary(
        self, notes: list[str], entailed_rules: int, predictions: Mapping[str, int]
    ) -> Summary:
        left_out = {
            "entailed rules": entailed_rules,
            "heads that restate another": len(self.mirrors),
            **{f"predictions {why}": count for why, count in sorted(predictions.items())},
        }
        notes = notes + path_advice(self.graph) + self.graph.sources.faults.notes()
        return Summary(
            self.graph.contents, self.choice, notes, {k: n for k, n in left_out.items() if n}
        )


def budget_of(settings: Budgeting) -> Budget:
    return Budget(settings.time_limit, settings.steps)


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
    if not graph.relations:
        aside = ", ".join(f"{n:,} {why}" for why, n in graph.contents.set_aside.items())
        if not graph.catalogue.census():
            raise SparqlmineError("The source holds no triples. Check that it is the right one.")
        raise SparqlmineError(
            "The source holds no facts between IRIs"
            + (f" (set aside: {aside})" if aside else "")
            + ". "
            + (
                "".join(path_advice(graph))
                or "Add the file with the facts, or check --include, --exclude and --preset."
            )
        )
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
