"""Reads an endpoint's edges once, to fill the index."""

from collections.abc import Mapping
from threading import Lock

from sparqlmine.errors import EndpointError, TooHeavyError
from sparqlmine.parallel import run_tasks
from sparqlmine.sources.blank_paths import blank_share_is_large
from sparqlmine.sources.endpoint.database import EndpointDatabase, quads_of
from sparqlmine.sources.triple_reader import TripleReader
from sparqlmine.sources.triples import Tally
from sparqlmine.templates import iri_list, query
from sparqlmine.terms.labels import LABEL_PREDICATES
from sparqlmine.terms.names import OWL, RDF
from sparqlmine.terms.scope import Scope


def read_endpoint(
    database: EndpointDatabase, census: Mapping[str, Tally], scope: Scope, reader: TripleReader
) -> None:
    """Blank nodes are read only where they matter: their labels need not last between queries."""
    through_blanks = set(scope.steps.iris)
    through_blanks |= {
        scope.type_predicate,
        scope.subclass_predicate,
        OWL + "members",
        RDF + "first",
        RDF + "rest",
    }
    everywhere, lock = blank_share_is_large(scope, census), Lock()

    def read(predicate: str) -> None:
        tally, pairs, labels = census[predicate], [], []
        blanks = bool(tally.with_blank_nodes) and (everywhere or predicate in through_blanks)
        wanted = scope.is_read(predicate)
        try:
            if wanted and (blanks or tally.between_iris):
                pairs = database.edges(predicate, with_blank_nodes=blanks)
            if tally.with_literals and predicate in LABEL_PREDICATES:
                labels = database.select(query("label_table", predicate=iri_list([predicate])))
        except TooHeavyError as error:
            raise EndpointError(
                f"Could not read the triples of <{predicate}>: {error} "
                "--exclude it, or take a slice with `sparqlmine load --class`."
            ) from None
        if wanted and len(pairs) != tally.between_iris + tally.with_blank_nodes * blanks:
            raise EndpointError(
                f"<{predicate}> changed on {database.client.name} while it was read. Run again."
            )
        with lock:
            reader.read_quads(quads_of(predicate, pairs))
            for subject, text, language in labels:
                reader.offer_label(subject, predicate, text, language)
            unread = Tally(
                0 if wanted else tally.between_iris,
                0 if wanted and blanks else tally.with_blank_nodes,
                tally.with_literals,
            )
            reader.count_unread(predicate, unread)

    largest_first = sorted(census, key=lambda predicate: -census[predicate].between_iris)
    run_tasks(read, largest_first, database.client.connection.connections, "Reading predicates")
