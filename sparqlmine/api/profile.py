"""`profile` and `gain`."""

from __future__ import annotations

from typing import Unpack

from sparqlmine.api.jobs import Job, require_facts
from sparqlmine.api.options import (
    GraphOptions,
    Options,
    graph_of,
    thresholds_of,
)
from sparqlmine.counting.choice import index_engine
from sparqlmine.errors import UsageError
from sparqlmine.graph.graph import Graph
from sparqlmine.mining.languages import closed_rules
from sparqlmine.mining.search import Search
from sparqlmine.mining.thresholds import Thresholds
from sparqlmine.profiling.gain import Gain, link_gain
from sparqlmine.profiling.overview import Profile, profile_of
from sparqlmine.sources.source import Source


def profile(source: Source | Graph, **options: Unpack[GraphOptions]) -> Profile:
    """What a graph holds, what is set aside, what its links stand for, and what to run next."""
    graph = graph_of(source, options, GraphOptions)
    graph.require_memory("A profile", "Use --include")
    if not graph.read().census():
        require_facts(graph)
    graph.finish()
    return profile_of(graph, index_engine(graph))


def gain(source: Source | Graph, **options: Unpack[Options]) -> Gain:
    """How much the confidence of rules rises when their head's variables must also be linked."""
    limits = thresholds_of(options)
    if "min_pca" in limits:
        raise UsageError("gain compares rules of any confidence. Drop --min-pca.")
    thresholds = Thresholds(min_support=100).replacing(**limits)
    if thresholds.max_atoms > 3:
        raise UsageError("gain compares rules of up to three atoms. Lower --max-atoms.")
    job = Job.on(graph_of(source, options), options)
    job.check(links=True)
    search = Search(closed_rules, thresholds, job.heads, with_skyline=False, mirrors=job.mirrors)
    result = link_gain(
        search, job.choice.start(job.graph, with_classes=False), job.graph.names, job.workers
    )
    job.graph.finish()
    return result
