"""`evaluate_ranking`."""

from __future__ import annotations

from pathlib import Path

from sparqlmine.api.jobs import require_facts
from sparqlmine.api.options import check_seed, jobs_of, open_graph
from sparqlmine.evaluation.ranking import RankingReport, rank_test_split
from sparqlmine.evaluation.ranking_files import as_anyburl, as_json
from sparqlmine.formats.files import output_format, write_text
from sparqlmine.mining.budget import Budget
from sparqlmine.sources.source import PathLike, Source


def evaluate_ranking(
    train: Source,
    valid: Source | None,
    test: Source,
    *,
    save_rankings: PathLike | None = None,
    time_limit: float | None = None,
    steps: int | None = None,
    seed: int = 0,
    jobs: int | None = None,
    base: str | None = None,
) -> RankingReport:
    """Learn rules from `train` and the scorer from `valid`, and rank both ends of `test`."""
    check_seed(seed)
    budget, threads = Budget(time_limit, steps), jobs_of({"jobs": jobs})
    graphs = [
        open_graph(split, base=base, preset="none") for split in (train, test, valid) if split
    ]
    training, testing, *validation = graphs
    inputs = [path for graph in graphs for path in graph.paths]
    ending = save_rankings and output_format(Path(save_rankings), ("jsonl", "txt"), inputs)
    for graph in graphs:
        graph.read()
        require_facts(graph)
    report, ranked, terms = rank_test_split(training, testing, validation, budget, seed, threads)
    if save_rankings:
        write = as_json if ending == "jsonl" else as_anyburl
        write_text(Path(save_rankings), write(ranked, terms, training.names))
    for graph in graphs:
        graph.finish()
    return report
