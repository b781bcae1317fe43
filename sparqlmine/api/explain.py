"""`explain`."""

from difflib import get_close_matches
from pathlib import Path

from sparqlmine.api.steps.keywords import takes
from sparqlmine.errors import SparqlmineError
from sparqlmine.formats.predictions.reading import read_predictions
from sparqlmine.formats.predictions.spreadsheets import is_sheet
from sparqlmine.results.naming import Naming
from sparqlmine.results.record import Prediction
from sparqlmine.results.wording import plain
from sparqlmine.settings import ExplainSettings
from sparqlmine.sources.files.data_file import DataFile
from sparqlmine.sources.source import Sources
from sparqlmine.terms.names import DEFAULT_BASE, PREFIXES, Names


@takes(ExplainSettings)
def explain(settings: ExplainSettings) -> list[Prediction]:
    """Give a file's predictions or findings about a subject, with their reasons in plain words.

    >>> sparqlmine.semantify("examples/cities.ttl", scorer="max", min_support=3).save("found.ttl")
    >>> sparqlmine.explain("found.ttl", "Linz", "Danube")[0].sentence
    'Linz → river → Danube'
    """
    path = Path(settings.predictions)
    subject, value = settings.subject, settings.object
    file = read_predictions(path)
    declared = {} if is_sheet(path) else DataFile.at(path).prefixes(DEFAULT_BASE)
    names = Names(prefixes=PREFIXES | declared)
    subjects = {n: (fact.subject, file.labels(n)[0]) for n, fact in enumerate(file.facts)}
    places = _matching(subjects, "subject", str(subject), names, f"{path} has no prediction")
    if value is not None:
        objects = {n: (file.facts[n].object, file.labels(n)[2]) for n in places}
        lacking = f"{path} has no prediction about {subject}"
        places = _matching(objects, "object", str(value), names, lacking)
    naming = Naming(Sources(()), names)
    return [naming.prediction(file[place]) for place in places]


def _matching(
    ends: dict[int, tuple[str, str]], end: str, wanted: str, names: Names, lacking: str
) -> list[int]:
    """The places whose end is the wanted one. `ends` has the term and the label at each place."""
    iri = names.expand(wanted.removeprefix("<").removesuffix(">"))
    words = plain(wanted)
    by_iri = [place for place, (term, _) in ends.items() if term in (iri, wanted)]
    by_label = [
        place
        for place, (term, label) in ends.items()
        if words in (plain(label), plain(names.label(term)))
    ]
    if by_iri or by_label:
        return by_iri or by_label
    near = sorted({label for _, label in ends.values() if words in plain(label)})
    near = near or get_close_matches(wanted, {label for _, label in ends.values()})
    hint = (
        f"Did you mean {' or '.join(map(repr, near[:3]))}?"
        if near
        else "Give its IRI or its label."
    )
    raise SparqlmineError(f"{lacking} with the {end} {wanted}. {hint}")
