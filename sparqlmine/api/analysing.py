"""`profile` and `gain`."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Unpack

from sparqlmine.api.options import (
    GraphOptions,
    Options,
    graph_of,
    heads_of,
    jobs_of,
    require_facts,
    require_links,
    thresholds_of,
)
from sparqlmine.counting.choice import choose_engine, index_engine, require_memory
from sparqlmine.errors import UsageError
from sparqlmine.graph.graph import Contents, Graph
from sparqlmine.graph.sources import Source
from sparqlmine.mining.languages import closed_rules
from sparqlmine.mining.search import Search
from sparqlmine.mining.thresholds import Thresholds
from sparqlmine.wikilinks.gain import Gain, link_gain
from sparqlmine.wikilinks.profile import LinkProfile, profile_links


@dataclass(frozen=True)
class Profile:
    contents: Contents
    links: LinkProfile | None


def profile(source: Source | Graph, **options: Unpack[GraphOptions]) -> Profile:
    """What a graph holds, and what its links stand for."""
    graph = graph_of(source, options, GraphOptions)
    require_memory(graph, "A profile", "Use --include")
    engine = index_engine(graph)
    require_facts(graph)
    return Profile(graph.contents, profile_links(engine) if graph.contents.links else None)


def gain(source: Source | Graph, **options: Unpack[Options]) -> Gain:
    """How much the confidence of rules rises when their head's variables must also be linked."""
    limits = thresholds_of(options)
    if "min_pca" in limits:
        raise UsageError("gain compares rules of any confidence. Drop --min-pca.")
    graph, jobs = graph_of(source, options), jobs_of(options)
    thresholds = Thresholds(min_support=100).replacing(**limits)
    search = Search(closed_rules, thresholds, heads_of(graph, options), with_skyline=False)
    choice = choose_engine(graph, options.get("engine") or "auto")
    require_facts(graph, search.heads)
    require_links(graph)
    return link_gain(search, choice.start(graph), graph.names, jobs)
