"""The stated types that an entity's traits speak against."""

from collections.abc import Iterator

import numpy as np

from sparqlmine.auditing.value_roles import Suspect
from sparqlmine.features.evidence import Evidence
from sparqlmine.model.types import TypeModel
from sparqlmine.results.remarks import Remark
from sparqlmine.rules.rule import Atom
from sparqlmine.runtime.arrays import contains, hash_to_unit_interval, is_first, unpack

_WRONG_SHARE = 0.005
"""The assumed share of stated types that are wrong."""
_LEAST_MEMBERS = 30
"""The model knows too little of a smaller class to doubt a member."""
_LEAST_CHANCE = 0.15
_SURE = 0.9
"""The entity must look like another class with this chance."""
_REASON = "by its facts, links and name, {subject} is like the members of {0}, not of {object}"


def suspect_types(evidence: Evidence, jobs: int) -> Iterator[Suspect]:
    """Each half of the entities is judged by a model that has learned from the other half.

    A type is suspect if the entity is most unlike its class, and like one that shares no member
    with that class.
    """
    edges = evidence.edges
    large = [name for name, members in edges.members.items() if len(members) >= _LEAST_MEMBERS]
    if len(large) < 2:
        return
    stated = edges.types[contains(np.sort(edges.terms.ids(large)), unpack(edges.types)[1])]
    in_first_half = hash_to_unit_interval(np.arange(evidence.size), 1) < 0.5
    for is_judged in (in_first_half, ~in_first_half):
        model = TypeModel(evidence, jobs, held_out=is_judged)
        pairs = stated[is_judged[unpack(stated)[0]]]
        of_stated, rivals, of_rival = model.against(pairs)
        chances = _WRONG_SHARE * of_rival / (_WRONG_SHARE * of_rival + of_stated)
        rows = np.flatnonzero((chances >= _LEAST_CHANCE) & (of_rival >= _SURE))
        # Of an entity's stated classes, the one that suits it least stands for the fault.
        rows = rows[np.lexsort((of_stated[rows], pairs[rows] >> 32))]
        for row in rows[is_first(pairs[rows] >> 32)].tolist():
            entity, name = divmod(pairs.item(row), 1 << 32)
            fact = Atom(edges.terms[entity], model.relation, edges.terms[name])
            meant = fact._replace(object=edges.terms[rivals.item(row)])
            yield Suspect(
                fact,
                round(_SURE * chances.item(row), 6),
                (Remark(_REASON, entities=(meant.object,)),),
                meant,
            )
