"""Explains why a search found no rules."""

from dataclasses import replace

from sparqlmine.counting.protocol import Engine
from sparqlmine.mining.search import Search
from sparqlmine.rules.rule import MeasuredRule
from sparqlmine.runtime.parallel import run_tasks
from sparqlmine.runtime.workers import Workers


def why_no_rules(search: Search, engine: Engine, jobs: int) -> str:
    """One sentence with the threshold, its flag, and how near the graph came to it."""
    wanted = search.thresholds
    sizes = search.head_sizes(engine)
    largest = max(sizes.values(), default=0)
    if not largest:
        return "no possible head has a fact in scope (see --preset, --head and --subject-class)"
    for flag, least in (("head-size", wanted.min_head_size), ("support", wanted.min_support)):
        if largest < least:
            return f"the largest head relation has {largest:,} facts and --min-{flag} is {least:,}"

    def best_support(head: str) -> int:
        return max(search.language(engine, head, 1, wanted.max_atoms).values(), default=0)

    heads = search.large_heads(engine)
    best = dict(zip(heads, run_tasks(best_support, heads, jobs, "Finding the cause"), strict=True))
    if not any(best.values()):
        atoms = min(wanted.max_atoms, 3) - 1
        cause = f"no body of up to {atoms} atoms (see --max-atoms) holds for any fact"
        if len(heads) < len(sizes):
            flag = "head-size" if wanted.min_head_size >= wanted.min_support else "support"
            cause += f" of the relations that reach --min-{flag}"
        return cause
    supported = {head: n for head, n in best.items() if n >= max(1, wanted.min_support)}
    if not supported:
        most = max(best.values())
        return f"the best support is {most:,} and --min-support is {wanted.min_support:,}"
    if all(support < wanted.support_needed(sizes[head]) for head, support in supported.items()):
        coverage = max(support / sizes[head] for head, support in supported.items())
        return (
            f"the best head coverage is {coverage:.3g} and "
            f"--min-head-coverage is {wanted.min_head_coverage}"
        )

    def rules_with(*, sized: bool, **lower: float) -> list[MeasuredRule]:
        thresholds = wanted.replacing(min_standard_confidence=None, **lower)
        relaxed = replace(search, thresholds=thresholds, with_body_size=sized, richer=())
        return relaxed.run(engine, Workers(jobs))

    if wanted.min_standard_confidence and (rules := rules_with(sized=True)):
        confidence = max(rule.standard_confidence or 0 for rule in rules)
        return (
            f"the best standard confidence is {confidence:.3g} and "
            f"--min-standard-confidence is {wanted.min_standard_confidence}"
        )
    confidence = rules_with(sized=False, min_pca=0.0)[0].pca_confidence
    return f"the best PCA confidence is {confidence:.3g} and --min-pca is {wanted.min_pca}"
