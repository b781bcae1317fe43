"""Evidence other than rules, as a feature source states it for the curator."""

from typing import NamedTuple


class Remark(NamedTuple):
    """A sentence about a triple, whose names are filled in once their labels are known."""

    template: str
    """Has `{subject}`, `{relation}` and `{object}`, and `{0}`, `{1}` and so on for `properties`."""
    properties: tuple[str, ...] = ()


class Explanation(Remark):
    """A remark that stands in for a reason, where a triple has none."""


class Quotation(NamedTuple):
    """A sentence in one end's text that names the other end. It is a reason, as a rule is."""

    entity: str
    """The entity whose text it is."""
    before: str
    mention: str
    after: str


Remarks = tuple[Remark | Quotation, ...]
