"""`predict` for a table of triples and questions, or for one question."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from sparqlmine.api.returned.answers import Answers, Row
from sparqlmine.api.steps.jobs import budget_of
from sparqlmine.api.steps.proposing import PredictionRun
from sparqlmine.candidates.method import Method
from sparqlmine.errors import UsageError
from sparqlmine.formats.predictions.candidate_table import read_candidates
from sparqlmine.graph.graph import Graph
from sparqlmine.graph.lookup import entity_named
from sparqlmine.options.values import listed
from sparqlmine.questions.asking import Asker
from sparqlmine.questions.unknown_terms import unusable_rows
from sparqlmine.results.proposals import Proposals
from sparqlmine.results.record import NEW, NO_ANSWER, SOUGHT, STATED, UNKNOWN_TERM
from sparqlmine.rules.rule import Atom, best_first
from sparqlmine.schema.ontology_filter import Finding
from sparqlmine.settings import NOT_FOR_A_QUESTION, Asking, PredictSettings
from sparqlmine.sources.source import Sources

_NO_ANSWER = "no rule concludes an answer that is new and confident enough"
_STATED = "the graph states this, so it was scored on the graph without it"
_FINDINGS = {
    Finding.KNOWN_UNDER_AN_ALIAS: "the graph states this of an alias",
    Finding.AGAINST_DISJOINTNESS: "this contradicts a disjointness in the ontology",
    Finding.AGAINST_FUNCTIONALITY: "the ontology allows only one such fact, and the graph has one",
    Finding.OUTSIDE_THE_SLICE: "the slice has only some of this subject's facts",
    Finding.REJECTED_BEFORE: "a verdict rejects this",
    Finding.CLOSING_A_CYCLE: "this would close a cycle in the hierarchy",
    Finding.SKIPPING_A_LEVEL: "a chain of such facts already leads there",
    Finding.DEPRECATED: "the graph marks this statement, or one of its terms, as deprecated",
    Finding.STATED_TO_HAVE_NO_VALUE: "the graph states that the subject has no such value",
}


class Request:
    """What the user asks. It is read and checked before any work is done."""

    def __init__(self, graph: Graph, settings: PredictSettings, rows: Sequence[Atom]) -> None:
        self._rows = rows
        self._table = None
        if settings.candidates is not None:
            if settings.changed(Asking):
                raise UsageError("Give either --candidates or one question, which can be a row.")
            columns = settings.candidate_columns or graph.sources.columns or None
            encoding = settings.encoding or graph.sources.encoding
            self._rows, self._table = read_candidates(
                settings.candidates, graph.names, columns, encoding
            )
        elif settings.candidate_columns:
            raise UsageError("--candidate-columns goes with --candidates. Add that.")
        elif not rows:
            settings = replace(settings, heads=_heads_of_question(settings))
        self._budget = budget_of(settings)
        if not self._rows or any(SOUGHT in row for row in self._rows):
            for one in settings.changed(PredictSettings):
                if one.name in NOT_FOR_A_QUESTION:
                    raise UsageError(
                        f"A question finds its own rules, so {one.flag} has no effect. Drop it."
                    )
            settings = replace(settings, time_limit=None, steps=None)  # they bound the ranker
        if settings.scheduler:
            raise UsageError("Given triples are scored on this machine. Drop --scheduler.")
        least = settings.min_confidence or 0
        self.settings = replace(settings, engine="index", min_confidence=least)
        """Those of the `predict` run whose confidences the triples get."""

    def answered(self, run: PredictionRun, method: Method) -> Answers:
        """Score the triples and answer the questions, with a record for each in the rows' order."""
        graph = run.job.graph
        asked = self._rows or [self._one_question(run)]
        problems = unusable_rows(graph, asked)
        asker = self._asker(run, method)
        heads, answers = asker.ask([one for one in dict.fromkeys(asked) if one not in problems])
        rows = []
        for number, one in enumerate(asked, 1):
            if one in problems:
                rows.append(Row(number, one, UNKNOWN_TERM, problems[one]))
            elif not answers[one] and SOUGHT in one and self._table:
                rows.append(Row(number, one, NO_ANSWER, _NO_ANSWER))
            for rank, (triple, is_stated, finding, share) in enumerate(answers.get(one, ()), 1):
                status = STATED if is_stated or finding == Finding.KNOWN_UNDER_AN_ALIAS else NEW
                note = _STATED if is_stated else _FINDINGS.get(finding, "")
                rows.append(Row(number, triple, status, note, rank, share))
        if run.selection.min_confidence:
            rows = [row for row in rows if row.status in (NEW, STATED)]
        run.notes += [*asker.notes, *_notes(rows, self._table)]
        run.inputs += [file.path for file in self._table.files] if self._table else []
        proposals = Proposals(heads, graph.edges.terms, on_links=False)
        proposals.left_out += asker.left_out
        recorded: dict[str, object] = {
            "head": run.job.heads,
            "seed": method.seed,
            "search": method.flags,
        }
        if self._table:
            recorded["candidates"] = self._table.descriptions
        elif not self._rows:
            recorded |= {"subject": asked[0].subject, "object": asked[0].object}
        kind = partial(Answers, rows=rows, table=self._table)
        rules = best_first(proposals.cited_rules())
        return run.result(proposals, asker.model.scorer, rules, recorded, kind=kind)

    def _asker(self, run: PredictionRun, method: Method) -> Asker:
        """The model proposes all relations, so that one model serves every later question."""
        job = run.job
        graph = job.graph
        if not (method.budget or method.search.richer):  # which learn only from the named heads
            method = method.searching(heads=tuple(filter(graph.scope.is_head, graph.relations)))
        model = run.model(method.searching(mirrors=frozenset()), keep=True)
        return Asker(
            graph=graph,
            model=model,
            relations=job.heads or sorted(model.main.rules.keys() - job.mirrors),
            selection=run.selection,
            ontology_filter=run.ontology_filter(),
            teacher=run.teaching,
            refused=run.rejected,
            budget=self._budget,
            seed=method.seed,
            jobs=job.jobs,
        )

    def _one_question(self, run: PredictionRun) -> Atom:
        ends = self.settings.subject, self.settings.object
        subject, value = (
            SOUGHT if end is None else entity_named(run.job.graph, str(end)) for end in ends
        )
        return Atom(subject, run.job.heads[0] if None in ends else SOUGHT, value)


def _heads_of_question(settings: PredictSettings) -> list[str]:
    """The question's relation, which --head may also name; or those that may be its answer."""
    heads = listed(settings.heads if settings.relation is None else settings.relation)
    ends = sum(end is not None for end in (settings.subject, settings.object))
    if not ((ends == 1 and len(heads) == 1) or (ends == 2 and settings.relation is None)):
        raise UsageError(
            "A question names two of --subject, --relation and --object. "
            "To score a whole triple, put it in --candidates."
        )
    return heads


def _notes(rows: list[Row], table: Sources | None) -> list[str]:
    if table is None:
        return [] if rows else [f"No answers: {_NO_ANSWER}."]
    counts = Counter(row.status for row in rows)
    notes = [f"Candidates: {line}" for line in table.table_summaries()]
    if counts[STATED]:
        notes.append(f"Rows that the graph already states: {counts[STATED]:,}.")
    if counts[NO_ANSWER]:
        notes.append(f"Questions without an answer: {counts[NO_ANSWER]:,}.")
    if counts[UNKNOWN_TERM]:
        first = next(row for row in rows if row.status == UNKNOWN_TERM)
        notes.append(
            f"Rows with an unknown term, and so with confidence 0: {counts[UNKNOWN_TERM]:,}. "
            f"In row {first.number:,}, {first.note}."
        )
    return notes
