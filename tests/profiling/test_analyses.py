import pytest

import sparqlmine
from tests.support.graphs import EX, store_of, triples

# b ⇒ h is right for 2 of 4 pairs, and for 2 of the 3 that are linked.
SMALL = triples("""
    s1 h o1; s2 h o2; s3 h other; s4 h other; s1 b o1; s2 b o2; s3 b o3; s4 b o4
    s1 link o1; s2 link o2; s3 link o3; s1 link o4
    s1 a S; s2 a S; s3 a S; o1 a O; o3 a O; o4 a O
""")


@pytest.mark.parametrize("engine", ["index", "sparql"])
def test_gain_of_one_rule(engine):
    found = sparqlmine.gain(
        store_of(SMALL), min_support=2, heads="ex:h", max_atoms=2, engine=engine
    )
    (rule,) = found.best
    assert (rule.pca_without_link, rule.pca_with_link, rule.gain) == pytest.approx(
        (1 / 2, 2 / 3, 1 / 3)
    )


def test_gain_says_why_it_has_no_rules():
    assert "--min-support is 100" in sparqlmine.gain(store_of(SMALL)).note


def test_profile_of_one_pair_of_classes():
    links = sparqlmine.profile(store_of(SMALL)).links
    (pair,) = links.class_pairs
    assert (pair.subject_class, pair.links, pair.unsemantified) == (EX + "S", 3, 1)
    assert pair.relations == {EX + "b": 1, EX + "h": 0.5}
    assert links.facts_with_link_share == 5 / 8


def test_the_reference_figures_of_films(films):
    graph = sparqlmine.open_graph(films)
    links, gain = sparqlmine.profile(graph).links, sparqlmine.gain(graph)
    assert (links.links, links.unsemantified_links, links.facts_with_link) == (
        227_067,
        204_288,
        25_026,
    )
    counts = (
        gain.rules_without_link,
        gain.rules_with_link,
        gain.rules_with_gain,
        gain.rules_with_large_gain,
    )
    assert counts == (55, 44, 21, 4)
    assert round(gain.weighted_average_gain, 3) == 0.061
