"""`mine`: the closed Horn rules of a graph."""

from sparqlmine.api.graphs import open_graph
from sparqlmine.api.returned.rules import Rules
from sparqlmine.api.steps.jobs import Job, budget_of, workers_for
from sparqlmine.api.steps.keywords import takes
from sparqlmine.graph.graph import Graph
from sparqlmine.graph.lookup import require_relation
from sparqlmine.mining.diagnosis import why_no_rules
from sparqlmine.mining.languages import closed_rules
from sparqlmine.mining.restrictions import Allowed, Restrictions
from sparqlmine.mining.richer import CONSTANT_SUPPORT, richer_languages
from sparqlmine.mining.search import Search
from sparqlmine.mining.thresholds import AMIE
from sparqlmine.options.values import Texts, listed
from sparqlmine.runtime.workers import Workers
from sparqlmine.settings import MineSettings, Restricting
from sparqlmine.terms.scope import Patterns


@takes(MineSettings)
def mine(settings: MineSettings) -> Rules:
    """Mine the closed Horn rules that AMIE finds, and richer ones on request.

    The default thresholds are AMIE's: min_head_size=100, min_head_coverage=0.01 and min_pca=0.1.

    >>> rules = sparqlmine.mine("examples/cities.ttl", min_head_size=5, heads="ex:capital")
    >>> {rule.rule.head.predicate for rule in rules}
    {'http://example.org/capital'}
    """
    least = settings.min_standard_confidence
    thresholds = AMIE.replacing(**settings.limits, min_standard_confidence=least)
    budget = budget_of(settings)
    with open_graph.run(settings) as graph, workers_for(settings) as workers:
        job, restrictions = _restricted_job(graph, settings, workers)
        has_min_support = settings.min_support is not None
        richer = richer_languages(
            constants=job.constants,
            types=settings.types,
            max_atoms=thresholds.max_atoms,
            has_min_support=has_min_support,
        )
        search = Search(
            restrictions.applied_to(closed_rules),
            thresholds,
            job.heads,
            with_body_size=settings.standard_confidence,
            mirrors=job.mirrors,
            richer=tuple(map(restrictions.applied_to, richer)),
        )
        engine = job.choice.start(job.graph, with_classes=settings.types)
        reach = None
        if budget:
            _, found, reach = search.within(budget, engine, job.jobs)
        else:
            found = search.run(engine, job.workers)
        rules = job.shown(found)
        notes = reach.notes if reach else []
        if not found and not notes:
            notes.append(f"No rules: {why_no_rules(search, engine, job.jobs)}.")
            flags = ", ".join(one.flag for one in settings.changed(Restricting))
            if flags:
                notes.append(f"The search was narrowed by {flags}.")
            if job.constants and not has_min_support:
                notes.append(
                    f"A rule with a constant needs a support of {CONSTANT_SUPPORT}, "
                    "unless --min-support is given."
                )
        if found and not rules:
            notes.append("No rules: all follow from the ontology. --entailed lists them.")
        return Rules(rules, job.graph, job.summary(notes, len(found) - len(rules), {}), reach=reach)


def _restricted_job(
    graph: Graph, settings: MineSettings, workers: Workers
) -> tuple[Job, Restrictions]:
    """A predicate that is named for bodies or constants is a relation, as a named head is."""

    def allowed(only: Texts | None, barred: Texts | None) -> Allowed:
        return Allowed(*(Patterns.parse(listed(texts), graph.names) for texts in (only, barred)))

    heads = allowed(None, settings.exclude_head)
    bodies = allowed(settings.body, settings.exclude_body)
    constants = allowed(settings.constants_for, settings.exclude_constants_for)
    job = Job.on(graph.admitting((), bodies.only.iris | constants.only.iris), settings, workers)
    job = job.with_constants(settings.constants or bool(constants))
    job.check()
    for restriction in (heads, bodies, constants):
        for relation in sorted(restriction.only.iris | restriction.barred.iris):
            require_relation(job.graph, relation)
    return job, Restrictions(heads, bodies, constants, settings.distinct_variables)
