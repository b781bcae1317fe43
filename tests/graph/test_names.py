"""The label of an IRI that the graph gives none."""

import pytest

from sparqlmine.terms.names import Names


@pytest.mark.parametrize(
    ("iri", "label"),
    [
        ("http://dbpedia.org/resource/AC/DC", "AC/DC"),
        ("http://de.dbpedia.org/resource/Frankfurt_(Oder)/S%C3%BCd", "Frankfurt (Oder)/Süd"),
        ("http://yago-knowledge.org/resource/Face/Off", "Face/Off"),
        ("https://fr.wikipedia.org/wiki/OS/2", "OS/2"),
        ("http://example.org/resource/towns/Linz", "Linz"),
    ],
)
def test_only_a_wikipedia_title_keeps_its_slashes(iri, label):
    assert Names().label(iri) == label
