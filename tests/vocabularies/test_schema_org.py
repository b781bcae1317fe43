"""JSON-LD in schema.org's terms is read without the network."""

import json

import pytest

import sparqlmine
from tests.support.turtle import words


def menu(folder, context):
    dishes = [
        {"@type": "MenuItem", "name": name, "price": "free" if n == 7 else f"{n % 9 + 3}.50"}
        for n, name in enumerate(words(150))
    ]
    (path := folder / "menu.jsonld").write_text(json.dumps({"@context": context, "@graph": dishes}))
    return path


@pytest.mark.parametrize(
    "context", ["https://schema.org", "http://schema.org/", ["https://schema.org/"]]
)
def test_a_finding_names_its_blank_node(tmp_path, context):
    (finding,) = sparqlmine.audit(menu(tmp_path, context))
    assert finding.predicate == "http://schema.org/price"
    assert words(150)[7] in finding.sentence


def test_another_remote_context_is_refused_with_the_remedy(tmp_path):
    with pytest.raises(sparqlmine.SparqlmineError, match="Download the context"):
        sparqlmine.audit(menu(tmp_path, "https://example.org/context.jsonld"))
