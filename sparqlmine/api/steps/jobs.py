"""The first steps of every job: choose the engine, read the graph, and check its contents."""

from collections.abc import Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

from sparqlmine.api.returned.writable import Summary
from sparqlmine.counting.choice import EngineChoice, choose_engine
from sparqlmine.errors import UsageError
from sparqlmine.graph.graph import Graph
from sparqlmine.graph.lookup import path_advice, require_facts, require_links
from sparqlmine.mining.budget import Budget
from sparqlmine.options.values import listed
from sparqlmine.rules.rule import MeasuredRule
from sparqlmine.runtime.parallel import available_cores
from sparqlmine.runtime.workers import Workers, start_workers
from sparqlmine.schema.ontology import Ontology
from sparqlmine.settings import (
    Budgeting,
    GraphSettings,
    HoldOutSettings,
    JobSettings,
    PredictSettings,
)

if TYPE_CHECKING:
    from sparqlmine.candidates.method import Method, ScorerName


@dataclass(frozen=True)
class Job:
    """A graph, with the engine that counts on it, the relations to conclude, and the workers."""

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
    def on(cls, graph: Graph, settings: JobSettings, workers: Workers) -> "Job":
        """The job that the settings describe. A predicate that is named as a head is a relation."""
        heads = tuple(sorted(set(map(graph.names.iri, listed(settings.heads)))))
        if workers.cluster:
            graph.require_memory("--scheduler", "Drop it")
        choice = choose_engine(graph, "index" if workers.cluster else settings.engine)
        return cls(graph.admitting(heads), choice, heads, workers, settings.entailed)

    @classmethod
    def for_learning(cls, graph: Graph, settings: GraphSettings, who: str, remedy: str) -> "Job":
        """A job on the index, whose graph must fit in memory together with a model's examples."""
        graph.require_memory(who, remedy, learning=True)
        on_index = settings.converted(JobSettings, engine="index")
        return cls.on(graph, on_index, Workers(on_index.jobs or available_cores())).in_memory()

    def in_memory(self) -> "Job":
        """The same job on the index, whichever engine was chosen."""
        return replace(self, choice=EngineChoice("index", "this job needs the edges in memory"))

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
        """The number of threads."""
        return self.workers.jobs

    def check(self, *, links: bool = False) -> None:
        """Raise an error if the graph lacks facts, one of the heads, or `links` that are needed."""
        require_facts(self.graph, self.heads)
        if links:
            require_links(self.graph)

    @cached_property
    def ontology(self) -> Ontology:
        """The axioms that the graph states or was given."""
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
        from sparqlmine.candidates.method import Method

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
        """What to tell the user. `predictions` counts those that were left out, by the reason."""
        left_out = {
            "entailed rules": entailed_rules,
            "heads that restate another": len(self.mirrors),
            **{f"predictions {why}": count for why, count in sorted(predictions.items())},
        }
        notes = notes + path_advice(self.graph) + self.graph.sources.faults.notes()
        left_out = {what: count for what, count in left_out.items() if count}
        return Summary(self.graph.contents, self.choice, notes, left_out)


def workers_for(settings: JobSettings) -> AbstractContextManager[Workers]:
    """The threads or the cluster that the settings ask for, to be used in a `with` block."""
    if settings.scheduler and settings.engine == "sparql":
        raise UsageError("With --engine sparql the database does the counting. Drop --scheduler.")
    if settings.scheduler and settings.changed(Budgeting):
        raise UsageError(
            "A cluster takes no budget. Drop --scheduler, or --time-limit and --steps."
        )
    return start_workers(settings.jobs, settings.scheduler)


def budget_of(settings: Budgeting) -> Budget:
    """The limits on the search for rules. The budget is false if there are none."""
    return Budget(settings.time_limit, settings.steps)
