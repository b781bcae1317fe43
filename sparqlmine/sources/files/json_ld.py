"""Supplies schema.org's context to the JSON-LD that refers to it, since we fetch nothing."""

import json
import re
from collections.abc import Iterable, Iterator

_REFERENCE = re.compile(
    rb'("@context"\s*:\s*(?:\[[^\[\]]*?)?)'
    rb'"https?:\\?/\\?/schema\.org(?:\\?/(?:docs\\?/jsonldcontext\.json(?:ld)?)?)?"'
)
_TYPES = {
    "@id": "url sameAs image logo contentUrl thumbnailUrl license mainEntityOfPage additionalType",
    "Date": "birthDate deathDate dateCreated dateModified datePublished startDate endDate "
    "foundingDate uploadDate validFrom validThrough",
}
"""Of the properties to whose values the context gives a type, these are the common ones."""
_CONTEXT = {
    "@vocab": "http://schema.org/",
    "schema": "http://schema.org/",
    "type": "@type",
    "id": "@id",
    **{name: {"@type": kind} for kind, names in _TYPES.items() for name in names.split()},
}
NO_LOADER = "No LoadDocumentCallback"
"""How the parser's message begins when it meets any other remote context."""
REMOTE_CONTEXT = (
    "it refers to a remote @context, and only that of schema.org is known without the network. "
    "Download the context, and put its content in place of its URL"
)


def with_known_contexts(blocks: Iterable[bytes]) -> Iterator[bytes]:
    """The document, with the context itself in place of each reference to it."""
    context = json.dumps(_CONTEXT).encode()
    yield _REFERENCE.sub(lambda found: found[1] + context, b"".join(blocks))
