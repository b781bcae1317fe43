"""The steps that `semantify`, `predict`, questions and `triads` share, from settings to result."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from sparqlmine.api.returned.predictions import Predictions
from sparqlmine.api.returned.rules import Rules
from sparqlmine.api.steps.jobs import Job
from sparqlmine.counting.protocol import Engine
from sparqlmine.curation.teaching import Teaching
from sparqlmine.formats.predictions.writing import Run
from sparqlmine.formats.rules.writing import RuleDescriber
from sparqlmine.formats.turtle import minted
from sparqlmine.mining.budget import Reach
from sparqlmine.model.proposing import Outcome
from sparqlmine.options.values import paths_in
from sparqlmine.results.conclusions import Scored
from sparqlmine.results.proposals import HeadProposals, Proposals
from sparqlmine.results.selection import Selection
from sparqlmine.rules.rule import MeasuredRule
from sparqlmine.schema.ontology_filter import OntologyFilter
from sparqlmine.settings import Proposing
from sparqlmine.terms.names import Names
from sparqlmine.version import VERSION

if TYPE_CHECKING:
    from sparqlmine.candidates.method import Method
    from sparqlmine.model.model import Model
    from sparqlmine.model.saving import Learned

Result = TypeVar("Result", bound=Predictions)
Kept = HeadProposals | Scored

ALL_LEFT_OUT = "No predictions: all that were confident enough were left out, as counted above."


class PredictionRun:
    """Reads the verdicts, gets the model, selects the proposals and makes the result."""

    def __init__(
        self, command: str, settings: Proposing, job: Job, usual_confidence: float, *, learns: bool
    ) -> None:
        self.command = command
        self.job = job
        self._learns = learns
        self._model_file = settings.model
        least = usual_confidence if settings.min_confidence is None else settings.min_confidence
        self.selection = Selection(least, settings.only_missing, settings.top, job.with_entailed)
        self.teaching = Teaching(settings.verdicts)
        self.rejected = self.teaching.refused
        self.inputs = [*self.teaching.files, *paths_in(settings.model)]
        self.notes: list[str] = []
        self.learned: Learned | None = None

    def model(self, method: "Method", *, keep: bool = False) -> "Model":
        """The model of `--model`, or else one that is fitted to the graph."""
        from sparqlmine.model.model import Model  # it imports the heavy libraries

        job = self.job
        if self._model_file is None:
            model = Model.fit(job.graph, method, job.workers, keep=keep)
        else:
            model = Model.load(Path(self._model_file), job.graph, method, job.workers, keep=keep)
        if self._learns:
            self.learned = model.learned
        return model

    def proposed(self, method: "Method | None", *, with_types: bool) -> Outcome[Kept]:
        """What the model proposes by the method's rules, if there is one, and the missing types."""
        from sparqlmine.features.evidence import Evidence
        from sparqlmine.model.keeping import learned_on

        job = self.job
        model = method and self.model(method)
        evidence = model.features.evidence if model else Evidence.of_graph(job.graph)
        terms = evidence.edges.terms
        least = self.teaching.least_before_correction(self.selection.min_confidence)
        judged = self.teaching.judged_pairs(terms)
        keep = self.keeper(evidence.engine)
        outcome: Outcome[Kept] = Outcome("calibrated", {}, terms, None, [])
        if model:
            outcome = model.propose(least, judged, keep, job.workers)
        else:
            self.learned = learned_on(job.graph, None)
        if with_types and evidence.edges.members:
            from sparqlmine.model.types import TypeModel

            types = TypeModel(evidence, job.jobs)
            scored = types.proposals(least, judged.get(types.relation, np.zeros(0, np.int64)))
            if len(scored.confidence):
                outcome.kept.append(keep(scored))
        return outcome

    def ontology_filter(self) -> OntologyFilter:
        """What leaves proposals out. The papers' scorers know nothing of hierarchies."""
        job = self.job
        return OntologyFilter(job.graph, job.ontology, self.rejected, with_hierarchies=self._learns)

    def keeper(self, engine: Engine) -> Callable[[Scored], Kept]:
        """The function that selects among one relation's scored triples. Threads may share it.

        With verdicts it keeps them all, since the correction needs every relation's scores.
        """
        self._select = partial(
            HeadProposals.of,
            selection=self.selection,
            ontology_filter=self.ontology_filter(),
            engine=engine,
            cite_all=not self._learns,
        )
        return (lambda scored: scored) if self.teaching.judged else self._select

    def selected(self, kept: Sequence[Kept]) -> list[HeadProposals]:
        """Each relation's proposals, from all that the keeper returned."""
        waiting = [one for one in kept if isinstance(one, Scored)]
        if waiting:
            return list(map(self._select, self.teaching.corrected(waiting, self.job.graph)))
        return [one for one in kept if isinstance(one, HeadProposals)]

    def result(
        self,
        proposals: Proposals,
        scorer: str,
        rules: list[MeasuredRule],
        recorded: Mapping[str, object],
        *,
        mined: bool = False,
        reach: Reach | None = None,
        kind: Callable[[Proposals, Rules, Run, "Learned | None"], Result],
    ) -> Result:
        """Make the result, as an instance of `kind`, with its summary and its record of the run.

        `recorded` are the command's own settings for that record. `mined` says that the rules are
        all those of a search, not just those that are cited.
        """
        job = self.job
        graph = self.job.graph
        if scorer == "bound" and (rules if mined else len(proposals)):
            from sparqlmine.model.model import TOO_LITTLE

            self.notes.insert(0, TOO_LITTLE)
        if self._model_file and self.learned and self.learned.added:
            added = ", ".join(self.learned.added)
            self.notes.append(f"Trained, since {self._model_file} lacks it: {added}.")
        self.notes += self.teaching.notes
        listed = job.shown(rules) if mined else rules
        summary = job.summary(self.notes, len(rules) - len(listed), proposals.left_out)
        if self.learned is not None:
            summary = replace(summary, contents=graph.contents_with_attributes)
        on_links = self.command == "semantify"
        found = Rules(listed, graph, summary, on_links=on_links, reach=reach, inputs=self.inputs)
        data = [graph.contents.links, proposals.digest] if mined else [proposals.digest]
        run = self._record(scorer, recorded, [*data, *map(RuleDescriber.name, rules)])
        return kind(proposals, found, run, self.learned)

    def _record(self, scorer: str, recorded: Mapping[str, object], data: Iterable[object]) -> Run:
        """The run's settings, and a name that depends only on them and on the data."""
        graph = self.job.graph
        scope = self.job.graph.scope
        chosen = {
            **recorded,
            "graph": sorted(graph.graphs.wanted),
            "include": scope.include.written(),
            "exclude": scope.exclude.written(),
            "path": [path.text(Names()) for path in scope.named_paths],
            "preset": scope.preset,
            "lang": graph.reading.language if self.learned and graph.attributes.texts else None,
            "verdicts": "\n".join(map(str, self.teaching.files)),
            "subject_class": scope.subject_class,
            **asdict(self.selection),
            "min_confidence": float(self.selection.min_confidence),
        }
        settings = {}
        for option, value in chosen.items():
            if value is None or value is False:
                continue
            text = " ".join(value) if isinstance(value, list | tuple) else str(value)
            if text:
                settings[option.replace("_", "-")] = text
        data = [dict(graph.relations), graph.contents.types, *data]
        name = minted("run", VERSION, self.command, scorer, str(settings), *map(str, data))
        return Run(name, self.command, scorer, graph.sources.descriptions, settings)
