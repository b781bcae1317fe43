"""What a table of rules has to record, besides the rules, to be read without its graph."""

from collections.abc import Mapping

from sparqlmine.terms.names import DEFAULT_BASE, Names
from sparqlmine.terms.paths import NamedPath
from sparqlmine.terms.scope import Scope

_PREDICATES = ("link_predicate", "type_predicate", "subclass_predicate")
_BETWEEN_PATHS = " ; "


def context_cells(names: Names, scope: Scope) -> dict[str, str]:
    """A column for each setting that is not the default."""
    cells = {"base": names.base} if names.base != DEFAULT_BASE else {}
    for role in _PREDICATES:
        if getattr(scope, role) != getattr(Scope, role):
            cells[role] = getattr(scope, role)
    if scope.named_paths:
        texts = (path.text(Names(names.base)) for path in scope.named_paths)
        cells["paths"] = _BETWEEN_PATHS.join(texts)
    return cells


def recorded_scope(cells: Mapping[str, str], names: Names) -> Scope:
    link, of_type, subclass = (names.iri(cells.get(r) or getattr(Scope, r)) for r in _PREDICATES)
    paths = filter(None, cells.get("paths", "").split(_BETWEEN_PATHS))
    return Scope(link, of_type, subclass, paths=tuple(NamedPath.parse(p, names) for p in paths))
