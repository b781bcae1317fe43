"""`predict` for a table of triples and questions, or for one question."""

from collections import Counter, defaultdict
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
from sparqlmine.results.proposals import Proposals
from sparqlmine.results.record import NEW, NO_ANSWER, SOUGHT, STATED, UNKNOWN_TERM
from sparqlmine.rules.rule import Atom, best_first
from sparqlmine.schema.ontology_filter import Finding, OntologyFilter
from sparqlmine.settings import NOT_FOR_A_QUESTION, Asking, PredictSettings
from sparqlmine.sources.source import Sources
from sparqlmine.terms.arena import BLANK
from sparqlmine.terms.literals import is_literal

_NO_ANSWER = "no rule concludes an answer that is new and confident enough"
_STATED = "the graph states this, so it was scored on the graph without it"
_FINDINGS = {
    Finding.KNOWN_UNDER_AN_ALIAS: "the graph states this of an alias",
    Finding.AGAINST_DISJOINTNESS: "this contradicts a disjointness in the ontology",
    Finding.AGAINST_FUNCTIONALITY: "the ontology allows only one such fact, and the graph has one",
    Finding.OUTSIDE_THE_SLICE: "the slice has only some of this subject's facts",
    Finding.REJECTED_BEFORE: "a verdict rejects this",
}


class Request:
    """What the user asks. It is read and checked before any work is done."""

    def __init__(self, graph: Graph, settings: PredictSettings, rows: Sequence[Atom]) -> None:
        self._rows, self._table = rows, None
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
        graph = run.job.graph
        asked = self._rows or [self._one_question(run)]
        problems = _problems(graph, asked)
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
            ontology_filter=OntologyFilter(graph, job.ontology, run.rejected),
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


def _problems(graph: Graph, rows: Sequence[Atom]) -> dict[Atom, str]:
    """Why the graph can say nothing of some rows."""
    terms, short = graph.edges.terms, graph.names.short
    ends = list({end for row in rows for end in row[::2]} - {SOUGHT})
    of_end = {}
    for end, number in zip(ends, terms.ids(ends).tolist(), strict=True):
        if end.startswith(BLANK):
            of_end[end] = "a blank node names no entity of the graph"
        elif number < 0:
            of_end[end] = (
                f"the graph has no {'value' if is_literal(end) else 'entity'} {short(end)}"
            )
        elif not (is_literal(end) or graph.scope.is_entity(end)):
            of_end[end] = f"{short(end)} is out of scope"
    of_relation: dict[str, str] = defaultdict(str)
    for relation in {row.predicate for row in rows} - {SOUGHT}:
        if relation not in graph.catalogue.census() and relation not in graph.relations:
            of_relation[relation] = f"the graph has no relation {short(relation)}"
        elif relation not in graph.relations or not graph.scope.is_head(relation):
            of_relation[relation] = f"{short(relation)} is predicted only if it is named as a head"
    found = {
        row: of_relation[row.predicate] or of_end.get(row.subject) or of_end.get(row.object)
        for row in rows
    }
    return {row: problem for row, problem in found.items() if problem}


def _notes(rows: list[Row], table: Sources | None) -> list[str]:
    if table is None:
        return [] if rows else [f"No answers: {_NO_ANSWER}."]
    counts = Counter(row.status for row in rows)
    notes = [f"Candidates: {line}" for line in table.table_summaries()]
    if counts[STATED]:
        notes.append(f"Rows that the graph already states: {counts[STATED]:,}.")
    if counts[NO_ANSWER]:
        notes.append(f"Questions without an answer: {counts[NO_ANSWER]:,}.")
    if first := next((row for row in rows if row.status == UNKNOWN_TERM), None):
        notes.append(
            f"Rows with an unknown term, and so with confidence 0: {counts[UNKNOWN_TERM]:,}. "
            f"In row {first.number:,}, {first.note}."
        )
    return notes
