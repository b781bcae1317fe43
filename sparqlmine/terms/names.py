"""IRIs as people type and read them: prefixes, bare names and labels."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from unicodedata import normalize
from urllib.parse import quote, unquote

from pyoxigraph import Literal, NamedNode

from sparqlmine.errors import UsageError
from sparqlmine.terms.literals import is_literal, literal_term, parse_literal

RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
RDFS = "http://www.w3.org/2000/01/rdf-schema#"
OWL = "http://www.w3.org/2002/07/owl#"
XSD = "http://www.w3.org/2001/XMLSchema#"
PROV = "http://www.w3.org/ns/prov#"
SKOS = "http://www.w3.org/2004/02/skos/core#"
DBO = "http://dbpedia.org/ontology/"
NIF = "http://persistence.uni-leipzig.org/nlp2rdf/ontologies/nif-core#"
ITS = "http://www.w3.org/2005/11/its/rdf#"
SM = "urn:sparqlmine:vocab:"

DEFAULT_BASE = "urn:sparqlmine:name:"

# Saved rules and predictions use these without declaring them: an entry never changes or goes.
PREFIXES = {
    "crm": "http://www.cidoc-crm.org/cidoc-crm/",
    "dbo": DBO,
    "dbp": "http://dbpedia.org/property/",
    "dbr": "http://dbpedia.org/resource/",
    "dct": "http://purl.org/dc/terms/",
    "ex": "http://example.org/",
    "foaf": "http://xmlns.com/foaf/0.1/",
    "owl": OWL,
    "prov": PROV,
    "rdf": RDF,
    "rdfs": RDFS,
    "schema": "http://schema.org/",
    "skos": SKOS,
    "sm": SM,
    "wd": "http://www.wikidata.org/entity/",
    "wdt": "http://www.wikidata.org/prop/direct/",
    "wikibase": "http://wikiba.se/ontology#",
    "xsd": XSD,
    "yago": "http://yago-knowledge.org/resource/",
}

_ABSOLUTE = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*://|urn:|mailto:|tag:")
_BARE = re.compile(r'[^\s?<>#"@][^\s<>]*')
_FULL_WIDTH = re.compile("[ -~\\uff01-\\uff5e]+")
_INVISIBLE = dict.fromkeys(map(ord, "\xad\u200b\u200e\u200f\u2060\ufeff"))
"""Marks that come with pasted text. The joiners are not among them: they spell Persian words."""
_OTHER_SPACE = re.compile("[\xa0\u2000-\u200a\u202f\u205f\u3000]")
_OPERATORS = {"&", "∧", "=>", "⇒", "!=", "≠", "a", ".", ","}
_NAME_PUNCTUATION = "/:@!$&'()*+,;="
_NEEDS_NO_ESCAPE = re.compile(rf"[\w.~{_NAME_PUNCTUATION}-]*", re.ASCII)
_BEFORE_A_TITLE = re.compile(
    r"^https?://([\w-]+\.)*((dbpedia|yago-knowledge)\.org/resource|wikipedia\.org/wiki)/"
)


def is_iri(text: str) -> bool:
    try:
        NamedNode(text)
    except ValueError:
        return False
    return True


def is_language(tag: str) -> bool:
    """Wikipedia has tags that no standard allows, such as zh-classical. No tag at all is valid."""
    try:
        Literal("", language=tag or None)
    except ValueError:
        return False
    return True


def normal_form(name: str) -> str:
    """The one spelling of all that look alike, for a name in a table, a flag or a rule.

    Programs save é as one character or as two, pasted text brings no-break spaces and invisible
    marks, and Asian keyboards type full-width letters.
    """
    if name.isascii():
        return name.strip()
    name = _OTHER_SPACE.sub(" ", name.translate(_INVISIBLE)).strip()
    return normalize("NFKC" if _FULL_WIDTH.fullmatch(name) else "NFC", name)


@dataclass(frozen=True)
class Names:
    """Turns typed text into IRIs and back. A bare name stands for an IRI under `base`."""

    base: str = DEFAULT_BASE
    prefixes: Mapping[str, str] = field(default_factory=PREFIXES.copy)

    def expand(self, text: str) -> str:
        """The IRI, not yet validated, for a full IRI, a prefixed name or a bare name.

        A name is put in its normal form, and a full IRI has its accents composed. A full IRI in
        angle brackets is taken exactly, so that any IRI of a graph can be written.
        """
        if text.startswith("<") and text.endswith(">"):
            text = text[1:-1]
            if _ABSOLUTE.match(text):
                return text
        name = normal_form(text)
        prefix, colon, local = name.partition(":")
        if colon and _ABSOLUTE.match(name):
            return normalize("NFC", text.strip()) if _ABSOLUTE.match(text) else name
        if colon and prefix in self.prefixes:
            return self.prefixes[prefix] + local
        if _NEEDS_NO_ESCAPE.fullmatch(name):
            return self.base + name
        return self.base + quote(name, safe=_NAME_PUNCTUATION)

    def iri(self, typed: str | NamedNode) -> str:
        """The valid IRI for what a user typed, with or without angle brackets."""
        text = str(typed).strip()  # an rdflib URIRef is a str that equals no other
        bracketed = text.startswith("<") and text.endswith(">")
        inner = text[1:-1] if bracketed else text
        if bracketed and inner.partition(":")[0] not in self.prefixes and is_iri(inner):
            return inner
        iri = self.expand(text)
        if not normal_form(inner) or not is_iri(iri):
            raise UsageError(f"{text!r} is not a valid IRI. Percent-encode its odd characters.")
        return iri

    def term(self, typed: str) -> str:
        """The IRI or the literal that a user typed. A literal's datatype may have a prefix."""
        if not is_literal(typed):
            return self.iri(typed)
        text, marker, datatype = typed.rpartition('"^^')
        try:
            if text and '"' not in datatype:
                return literal_term(parse_literal(f"{text}{marker}<{self.iri(datatype)}>"))
            return literal_term(parse_literal(typed))
        except ValueError:
            raise UsageError(
                f'{typed} is not a valid literal. Write one like "m", "m"@en or "1"^^xsd:integer.'
            ) from None

    def short(self, iri: str) -> str:
        """The shortest text that `term` reads back as the same IRI or literal."""
        if is_literal(iri):
            text, marker, datatype = iri.rpartition('"^^')
            return text + marker + self.short(datatype[1:-1]) if iri.endswith(">") else iri
        forms = [f"{p}:{iri[len(ns) :]}" for p, ns in self.prefixes.items() if iri.startswith(ns)]
        if iri.startswith(self.base) and (name := unquote(iri[len(self.base) :])):
            forms.append(name)
            if name.isprintable() and ">" not in name and ":" not in name:
                forms.append(f"<{name}>")
        for form in sorted(forms, key=len):
            one_token = form[0] == "<" or (_BARE.fullmatch(form) and form not in _OPERATORS)
            if one_token and form.isprintable() and self.expand(form) == iri:
                return form
        return f"<{iri}>"

    def shortener(self) -> Callable[[str], str]:
        """`short` with a cache, for writing the same IRIs many times."""
        spaces = [self.base, *self.prefixes.values()]

        @lru_cache(1 << 10)
        def prefix_of(space: str) -> str:
            """Empty unless all plain names in the namespace are shortened with the same prefix."""
            related = [
                other for other in spaces if other.startswith(space) or space.startswith(other)
            ]
            is_alone = related == [space] and space != self.base
            return self.short(space + "x")[:-1] if is_alone else ""

        def short(iri: str) -> str:
            space, slash, local = iri.rpartition("/")
            prefix = prefix_of(space + slash)
            is_plain = prefix.endswith(":") and local.isprintable() and _BARE.fullmatch(local)
            return prefix + local if is_plain and normal_form(local) == local else self.short(iri)

        return lru_cache(1 << 16)(short)

    def as_in_table(self, iri: str) -> str:
        """A table's own name, on one line; or else the IRI in full."""
        return " ".join(self.label(iri).split()) if iri.startswith(self.base) else iri

    def label(self, iri: str) -> str:
        """A label made from the IRI alone: the name from a table, or the IRI's last part."""
        if is_literal(iri):
            return parse_literal(iri).value
        if iri.startswith(self.base) and iri != self.base:
            return unquote(iri[len(self.base) :])
        if start := _BEFORE_A_TITLE.match(iri):  # a Wikipedia title may hold slashes, as in AC/DC
            local = iri[start.end() :]
        else:
            local = re.split("[/#]" if "/" in iri else ":", iri.rstrip("/#"))[-1]
        return unquote(local).replace("_", " ") or iri
