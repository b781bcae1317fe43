"""`profile` and `gain`."""

from sparqlmine.api.graphs import open_graph
from sparqlmine.api.steps.jobs import Job, workers_for
from sparqlmine.api.steps.keywords import takes
from sparqlmine.counting.choice import index_engine
from sparqlmine.errors import UsageError
from sparqlmine.graph.lookup import require_facts
from sparqlmine.mining.languages import closed_rules
from sparqlmine.mining.search import Search
from sparqlmine.mining.thresholds import Thresholds
from sparqlmine.profiling.gain import Gain, link_gain
from sparqlmine.profiling.overview import Profile, profile_of
from sparqlmine.settings import GainSettings, GraphSettings


@takes(GraphSettings)
def profile(settings: GraphSettings) -> Profile:
    """Describe what a graph holds, what is set aside, what its links mean, and what to run next.

    >>> sparqlmine.profile("examples/cities.ttl").next_command[0]
    'semantify'
    """
    with open_graph.run(settings) as graph:
        graph.require_memory("A profile", "Use --include")
        if not graph.read().census():
            require_facts(graph)
        return profile_of(graph, index_engine(graph))


@takes(GainSettings)
def gain(settings: GainSettings) -> Gain:
    """Measure how much the confidence of rules rises when their two ends must also be linked.

    Rules are mined at min_support=100, with no other threshold.

    >>> sparqlmine.gain("examples/cities.ttl", min_support=3).rules_with_link > 0
    True
    """
    thresholds = Thresholds(min_support=100).replacing(**settings.limits)
    if thresholds.max_atoms > 3:
        raise UsageError("gain compares rules of up to three atoms. Lower --max-atoms.")
    with open_graph.run(settings) as graph, workers_for(settings) as workers:
        job = Job.on(graph, settings, workers)
        job.check(links=True)
        search = Search(
            closed_rules, thresholds, job.heads, with_skyline=False, mirrors=job.mirrors
        )
        engine = job.choice.start(job.graph, with_classes=False)
        return link_gain(search, engine, graph.names, job.workers)
