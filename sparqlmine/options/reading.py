"""The options that say how a graph is read. Those of the commands are in settings.py."""

from typing import Literal

from sparqlmine.options.declaring import Settings, option
from sparqlmine.options.values import (
    Columns,
    File,
    Iri,
    Iris,
    Name,
    OtherSource,
    Pairs,
    Positive,
    Seconds,
)


class Connecting(Settings, panel="Endpoints"):
    """How requests are sent to an endpoint."""

    parameters: Pairs | None = option("Send this with every request: infer=false.", flag="--param")
    timeout: Seconds | None = option("The longest that one request may take; 300 by default.")
    connections: Positive | None = option("The most requests at a time; 2 by default.")


class Parsing(Settings, panel="Reading"):
    """How files and tables are turned into triples."""

    base: Iri | None = option("The IRI under which a table's names are put.")
    input_format: Name | None = option(
        "nt, nq, ttl, trig, n3, rdf, jsonld, table, tsv, csv, xlsx, parquet or openke. "
        "By default each file's name gives its format."
    )
    columns: Columns | None = option(
        "A table's subject, relation and object columns, by name or by number from 1."
    )
    encoding: Name | None = option(
        "That of text tables, such as cp1252; by default it is detected."
    )


class Loading(Parsing, Connecting, panel="Reading"):
    """Which triples of a source are used, and in which role. `load` takes these for a slice."""

    graphs: Iris | None = option("Read only this named graph, or `default`.", flag="--graph")
    preset: Name = option("auto, none, dbpedia, wikidata or a .toml file.", "auto")
    include: Iris | None = option("Use only this relation or namespace, such as dbo:.")
    exclude: Iris | None = option("Leave out this relation, class, entity or namespace.")
    link_predicate: Iri | None = option("The predicate of links; dbo:wikiPageWikiLink by default.")
    type_predicate: Iri | None = option("The predicate of types; rdf:type by default.")
    language: Name = option("The language tag of labels and texts.", "en", flag="--lang")
    label_predicate: Iris | None = option("Prefer this property's values as labels.")
    skip_bad_lines: File | None = option("Skip lines that cannot be read, and save them here.")


class Reading(Loading, panel="Reading"):
    """All options of `open_graph`, which every command that reads a graph takes too."""

    ontology: OtherSource | None = option("Take axioms and labels from this file.")
    paths: Pairs | None = option("Use a property path as a relation: name=a/^b.", flag="--path")
    subject_class: Iri | None = option("Learn and predict only about this class's members.")
    training_links: Literal["all", "paper"] = option(
        "paper keeps only the links whose ends each occur in a fact.", "all"
    )
