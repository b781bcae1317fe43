"""Reads the rules that a user gives: as a file, as texts, or as the result of `mine`."""

import os
from collections.abc import Iterable
from pathlib import Path

from sparqlmine.errors import SparqlmineError
from sparqlmine.formats.rules.reading import (
    StatedRule,
    StatedRules,
    read_rules,
    rules_of_lines,
)
from sparqlmine.formats.rules.writing import figures
from sparqlmine.graph.graph import Graph
from sparqlmine.rules.literals import fits_the_literals
from sparqlmine.rules.rule import Rule, is_variable
from sparqlmine.settings import RuleSource
from sparqlmine.terms.names import DEFAULT_BASE


def stated_rules(rules: RuleSource, graph: Graph, *, with_constraints: bool = False) -> StatedRules:
    """Read the given rules, with any figures that come with them, in the graph's names.

    A constraint among them is an error, unless `with_constraints` is set.
    """
    stated = _read(rules, graph)
    if stated.constraints and not with_constraints:
        text = stated.constraints[0][0].text(graph.names.short)
        raise SparqlmineError(
            f"{text} is a constraint, which concludes no fact. "
            "Remove it, or give it to `verify` or `audit`."
        )
    return stated


def _read(rules: RuleSource, graph: Graph) -> StatedRules:
    if isinstance(rules, str) and (" => " in rules or " ⇒ " in rules):
        rules = rules.splitlines()
    if isinstance(rules, str | os.PathLike):
        # The names of a table, and so those of its rules, are under whatever base is given now.
        has_table = bool(graph.sources.rows) or not all(f.syntax for f in graph.sources.files)
        rebase = graph.names.base != DEFAULT_BASE or has_table
        stated = read_rules(Path(rules), graph.names, graph.scope, rebase=rebase)
        stated.files = (Path(rules),)
        if stated.is_foreign:  # to another miner, a literal is an entity like any other
            kept = [one for one in stated if fits_the_literals(one.rule, graph)]
            stated.skipped += len(stated) - len(kept)
            stated[:] = kept
        return stated
    given = list(rules)
    texts = [rule for rule in given if isinstance(rule, str)]
    mined = [rule.with_iris() for rule in given if not isinstance(rule, str)]
    stated = rules_of_lines(texts, graph.names, graph.scope, "The rules")
    stated[:0] = (StatedRule(rule.rule, figures(rule)) for rule in mined)
    return stated


def have_classes(rules: Iterable[Rule], graph: Graph) -> bool:
    """Whether any rule has a class in its body, so that the engine needs the graph's types."""
    return any(atom.predicate == graph.scope.type_predicate for rule in rules for atom in rule.body)


def relations_in(stated: Iterable[StatedRule], graph: Graph) -> set[str]:
    """The predicates that the rules use as relations, not as links or for classes."""
    scope = graph.scope
    relations = set()
    for one in stated:
        relations.add(one.rule.head.predicate)
        for atom in one.rule.body:
            is_link = atom.predicate == scope.link_predicate
            is_class = atom.predicate == scope.type_predicate and not is_variable(atom.object)
            if not (is_link or is_class):
                relations.add(atom.predicate)
    return relations
