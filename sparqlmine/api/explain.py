"""`explain`."""

from difflib import get_close_matches
from pathlib import Path

from sparqlmine.api.keywords import takes
from sparqlmine.errors import SparqlmineError
from sparqlmine.formats.prediction_reading import read_predictions
from sparqlmine.formats.spreadsheets import is_sheet
from sparqlmine.predictions.record import Prediction
from sparqlmine.predictions.wording import plain
from sparqlmine.settings import ExplainSettings
from sparqlmine.sources.files.data_file import DataFile
from sparqlmine.terms.names import DEFAULT_BASE, PREFIXES, Names


@takes(ExplainSettings)
def explain(settings: ExplainSettings) -> list[Prediction]:
    """Give a file's predictions about a subject, with their reasons in plain words.

    >>> sparqlmine.semantify("examples/cities.ttl", scorer="max", min_support=3).save("found.ttl")
    >>> sparqlmine.explain("found.ttl", "Linz", "Danube")[0].sentence
    'Linz → river → Danube'
    """
    path, subject, value = Path(settings.predictions), settings.subject, settings.object
    file = read_predictions(path)
    declared = {} if is_sheet(path) else DataFile.at(path).prefixes(DEFAULT_BASE)
    names = Names(prefixes=PREFIXES | declared)
    about = set(_matching(file.outlines, "subject", subject, names, f"{path} has no prediction"))
    found = [file.whole(place) for place, one in enumerate(file.outlines) if one in about]
    if value is None:
        return found
    return _matching(found, "object", value, names, f"{path} has no prediction about {subject}")


def _matching(
    found: list[Prediction], end: str, wanted: str, names: Names, lacking: str
) -> list[Prediction]:
    ends = [(getattr(one, end), getattr(one, f"{end}_label")) for one in found]
    iri, words = names.expand(wanted.removeprefix("<").removesuffix(">")), plain(wanted)
    by_iri = [one for one, (own, _) in zip(found, ends, strict=True) if own == iri]
    by_label = [
        one
        for one, (own, label) in zip(found, ends, strict=True)
        if words in (plain(label), plain(names.label(own)))
    ]
    if by_iri or by_label:
        return by_iri or by_label
    near = sorted({label for _, label in ends if words in plain(label)})
    near = near or get_close_matches(wanted, {label for _, label in ends})
    hint = (
        f"Did you mean {' or '.join(map(repr, near[:3]))}?"
        if near
        else "Give its IRI or its label."
    )
    raise SparqlmineError(f"{lacking} with the {end} {wanted}. {hint}")
