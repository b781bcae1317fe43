"""A graph with literals of many forms, and the attributes that it must give from any source."""

from pytest import approx

PEOPLE = """
:ann a :Person ; :knows :bob ; :home :Old_Town ; rdfs:label "Ann Ash"@en, "Anna"@de ;
    :born "1951"^^xsd:gYear, "1951-10-02"^^xsd:date, "1960-01-01"^^xsd:date ;
    :height 1.70, 1.8, "9.5e0"^^xsd:double ;
    :about "Ann lives in Old Town.\\nShe knows Bob \\"Å\\" Lee."@en-GB, "Ann wohnt in der Stadt."@de ;
    rdfs:comment "Ann lives in Old Town." .
:bob a :Person ; :knows :cy ; :home "Roma"@it ; :born "-0044-03-15"^^xsd:date ;
    :height "1.23456789e2"^^xsd:double ; :about "a painter from Rome" .
:cy a :Person ; :born "1980-07"^^xsd:gYearMonth ; :height "02"^^xsd:int .
:dee a :Person ; :born "1990-12-31T23:30:00-05:00"^^xsd:dateTime ; :height "0.1"^^xsd:float .
:eve a :Person ; :born 1999 .
:Old_Town :born "1200"^^xsd:gYear .
"""
_YEARS = {"ann": 1951.753, "bob": -43.796, "cy": 1980.537, "dee": 1990.999, "eve": 1999.5}
EXPECTED = {
    "born": approx(_YEARS | {"Old Town": 1200.5}, abs=0.001),
    "height": {"ann": 1.8, "bob": 123.457, "cy": 2, "dee": 0.1},
    "texts": {"ann": 'Ann lives in Old Town. She knows Bob "Å" Lee.', "bob": "a painter from Rome"},
    "names": {"Ann Ash", "bob", "cy", "dee", "eve", "Old Town"},
    "with literal": {"home": ["bob"]},
}


def plain(graph):
    found, label = graph.attributes, graph.names.label

    texts = found.texts or {}

    def names(ids):
        return [label(graph.edges.terms[entity]) for entity in ids]

    return {
        **{
            label(predicate): dict(zip(names(one.entities), one.values.tolist(), strict=True))
            for predicate, one in found.quantities.items()
        },
        "texts": dict(zip(names(texts), texts.values(), strict=True)),
        "names": {name for batch in found.names for name in batch.names},
        "with literal": {label(r): names(ids) for r, ids in found.with_literal.items()},
    }


ODD_VALUE = '"é & # \\"b\\" => c\\t"@en'
FAMILIES = "".join(
    f""":dad{n} :child :kid{n} . :mum{n} :child :kid{n} ; :gender "f" ; :code "c{n}" .
    :kid{n} :rank {n % 2 + 1} ; :adopted {str(n < 5).lower()} .
    """
    + f':dad{n} :gender "m" .' * (n != 0)
    + f":kid{n} :father :dad{n} ." * (n != 1)
    + f":kid{n} :note {ODD_VALUE} ." * (n % 2 == 0 and n != 2)
    for n in range(12)
)
"""Lacks the gender of dad0, the father of kid1 and the note of kid2."""
