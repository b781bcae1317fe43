"""The right way to write a badly written literal, where that is known."""

from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from sparqlmine.auditing.statements import Statements
from sparqlmine.terms.datatypes import DATATYPES, NUMBER_GRAMMARS, is_valid
from sparqlmine.terms.literals import literal_parts, literal_with
from sparqlmine.terms.names import RDF, XSD, is_iri

NODE, NUMBER_KIND = "node", "number"
"""The two kinds of value that are no datatype, as constraints name them."""
_USUAL_LANGUAGE = 0.1
"""A language is usual for a property if this share of its tagged values have it."""

Fact = tuple[int, int]
"""The ids of a subject and of its value."""


class Mend(NamedTuple):
    """A value as it should be written."""

    term: str
    words: str
    """The correction, in words that suit every value with this fault."""
    fault: str = ""
    """What is wrong, if the constraint's own reason would not show it."""


Mender = Callable[[Fact], Mend | None]


def without_spaces(data: Statements, is_right: Callable[[str], object]) -> Mender:
    """Mends a literal whose text passes a test once the spaces around it are gone."""

    def mend(fact: Fact) -> Mend | None:
        text, suffix = literal_parts(data.terms[fact[1]])
        stripped = text.strip()
        if stripped in ("", text) or not is_right(stripped):
            return None
        end = "end" if text.startswith(stripped) else "start"
        fault = f"it has a stray space at its {end}"
        return Mend(literal_with(stripped, suffix), "remove the space", fault)

    return mend


def like_the_usual(data: Statements, p: str, kind: str, usual: list[Fact]) -> Mender:
    """Mends a value that is of another kind than a property's `usual` ones, which are of `kind`."""
    literals = [data.literals[value] for _, value in usual if value < len(data.literals)]
    datatypes = [name for name, _ in Counter(one.datatype.value for one in literals).most_common()]
    if kind == NUMBER_KIND:
        datatypes.append(XSD + "decimal")
    tags = Counter(literal.language or "" for literal in literals)
    languages = {tag for tag, uses in tags.items() if uses >= _USUAL_LANGUAGE * len(usual)}

    def mend(fact: Fact) -> Mend | None:
        subject, value = fact
        if value >= len(data.literals):
            return None
        text = data.literals[value].value
        stated = data.literals[value].datatype.value
        if stated not in DATATYPES:  # a language or a unit would be lost
            return None
        if kind == NODE:
            return Mend(text, "write it as an IRI") if "//" in text and is_iri(text) else None
        if kind == RDF + "langString":
            return _tagged(data, p, subject, text, languages)
        spaced = without_spaces(data, lambda text: is_valid(text, stated))(fact)
        if spaced and kind == NUMBER_KIND and stated in NUMBER_GRAMMARS:
            return spaced
        for datatype in datatypes:
            if datatype in DATATYPES and is_valid(text.strip(), datatype):
                suffix = "" if datatype == XSD + "string" else f"^^<{datatype}>"
                words = f"use the datatype {data.graph.names.short(datatype)}"
                return Mend(literal_with(text.strip(), suffix), words)
        return None

    return mend


def _tagged(data: Statements, p: str, subject: int, text: str, usual: set[str]) -> Mend | None:
    """With the property's one usual language, or with the only one that the subject lacks."""
    values = [value for value in data.values(subject, p) if value < len(data.literals)]
    lacking = usual - {data.literals[value].language for value in values}
    candidates = usual if len(usual) == 1 else lacking
    if len(candidates) != 1:
        return None
    (language,) = candidates
    return Mend(literal_with(text, f"@{language}"), f"add the language tag @{language}")
