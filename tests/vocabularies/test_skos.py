"""The audit knows the integrity conditions of SKOS, and what a thesaurus may do."""

import pytest

import sparqlmine
from tests.support.turtle import brief, turtle, words


def thesaurus(downward=False):
    lines = ["ex:scheme a skos:ConceptScheme ; skos:hasTopConcept ex:c0 ."]
    for n, name in enumerate(words(200)):
        lines.append(
            f'ex:c{n} a skos:Concept ; skos:prefLabel "{name}"@en ; skos:closeMatch ex:m{n} .'
        )
        edge = (
            f"ex:c{n // 4} skos:narrower ex:c{n} ."
            if downward
            else f"ex:c{n} skos:broader ex:c{n // 4} ."
        )
        lines += [edge] * (n > 0)
    return lines


@pytest.mark.parametrize("downward", [False, True])
@pytest.mark.parametrize(
    ("fault", "words_in_reason"),
    [
        ("ex:c100 skos:related ex:c6 .", "its own ancestor"),
        ("ex:c6 skos:related ex:c100 .", "its own descendant"),
        ("ex:c7 a skos:ConceptScheme .", "SKOS forbids"),
        ("ex:c7 a skos:Collection .", "SKOS forbids"),
        ("ex:c7 skos:exactMatch ex:x . ex:x skos:broadMatch ex:c7 .", "exact match"),
        ("ex:c100 skos:broader ex:c6 .", "follows from other facts"),
        ("ex:c100 skos:narrower ex:c6 . ex:c199 skos:broader ex:c49 .", "cycle"),
        ('ex:c7 skos:defintion "A word." . ex:c8 skos:definition "Another." .', "defin"),
        (
            'ex:c7 <http://www.w3.org/2004/02/skos/corenote> "A note." .',
            "no term of its vocabulary",
        ),
        (
            'ex:c7 skos:note "TODO" . ex:c8 skos:note "Old." . ex:c9 skos:note "New." .',
            "placeholder",
        ),
    ],
)
def test_a_fault_is_found(tmp_path, downward, fault, words_in_reason):
    found = sparqlmine.audit(turtle(tmp_path, [*thesaurus(downward), fault]))
    assert any(words_in_reason in reason.text for one in found for reason in one.reasons)


@pytest.mark.parametrize("downward", [False, True])
def test_a_top_concept_a_shared_mapping_and_translations_are_no_faults(tmp_path, downward):
    lines = [*thesaurus(downward), "ex:c9 skos:closeMatch ex:m8 ."]
    lines += [f'ex:c{n} skos:prefLabel "{word}"@de .' for n, word in enumerate(words(5, 1))]
    assert not brief(sparqlmine.audit(turtle(tmp_path, lines)))


def test_two_names_that_differ_in_punctuation_are_a_duplicate(tmp_path):
    lines = [*thesaurus(), 'ex:a skos:prefLabel "Ward, Jr."@en ; skos:broader ex:c1 .']
    lines.append('ex:b skos:prefLabel "Ward Jr."@en ; skos:broader ex:c2 .')
    found = sparqlmine.audit(turtle(tmp_path, lines))
    assert brief(one for one in found if one.kind == "duplicate") == {("a", "sameAs", "b")}


@pytest.mark.parametrize("is_replaced", [False, True])
def test_a_term_is_no_duplicate_of_the_one_that_replaces_it(tmp_path, is_replaced):
    lines = [*thesaurus(), *(f'ex:c{n} ex:code "K{min(n, 198) * 7919}" .' for n in range(200))]
    lines += ["ex:c199 schema:supersededBy ex:c198 ."] * is_replaced
    kinds = [one.kind for one in sparqlmine.audit(turtle(tmp_path, lines))]
    assert kinds == ["duplicate"] * (not is_replaced)
