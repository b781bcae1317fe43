"""What a check knows about mending a fault."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import NamedTuple

from sparqlmine.rules.rule import Atom
from sparqlmine.terms.names import OWL

SAME_AS = OWL + "sameAs"
"""What a confirmed duplicate adds between its two entities."""


class Remedy(NamedTuple):
    """With no field given, the remedy for a wrong fact is to delete it."""

    words: str = ""
    """The likely correction, for the curator."""
    replacements: tuple[tuple[Atom, Atom], ...] = ()
    """Stated facts, each with the fact that should take its place. The suspect's comes first."""
    renamings: Mapping[str, str] = MappingProxyType({})
    """Misspelt IRIs and the right ones, which replace them wherever they stand."""
    rivals: tuple[Atom, ...] = ()
    """The facts that conflict with the suspect, any of which may be the wrong one instead."""
    alike: tuple[Atom, ...] = ()
    """Further facts with the same fault, which the finding stands for."""
    is_informative: bool = False
    """The fact is only badly written, so deleting it would lose what it says."""
    example: str = ""
    """For a missing value, a usual value of the property."""
    is_incoming: bool = False
    """For a missing value, the entity should be the property's object."""
