"""`review` and `evaluate_verdicts`."""

import getpass
import webbrowser
from pathlib import Path
from typing import TYPE_CHECKING

from sparqlmine.api.keywords import takes
from sparqlmine.errors import SparqlmineError, UsageError
from sparqlmine.evaluation.sampling import Draw, SampleReport
from sparqlmine.formats.prediction_reading import PredictionFile, read_predictions
from sparqlmine.formats.spreadsheets import is_sheet
from sparqlmine.formats.verdicts import (
    Verdict,
    VerdictFile,
    beside,
    in_sheet,
    is_verdict_file,
    latest,
    read_verdicts,
)
from sparqlmine.settings import ReviewSettings, VerdictSettings

if TYPE_CHECKING:
    from sparqlmine.review_page.server import ReviewServer


@takes(ReviewSettings)
def review(settings: ReviewSettings) -> "ReviewServer":
    """Serve the review page in the background. The result has its `url`, and `close()`.

    >>> sparqlmine.semantify("examples/cities.ttl", scorer="max", min_support=3).save("found.ttl")
    >>> with sparqlmine.review("found.ttl", reviewer="Ada", browser=False) as server:
    ...     server.url.startswith("http://127.0.0.1:")
    True
    """
    from sparqlmine.review_page.desk import Desk
    from sparqlmine.review_page.server import ReviewServer

    path = Path(settings.predictions)
    listing, file, others = _opened(settings)
    if not listing.facts:
        raise SparqlmineError(f"{path} has no predictions. Write it with a lower --min-confidence.")
    file.routes = listing.routes
    if settings.sample:
        file.note_sample(settings.sample, settings.seed, listing.digest)
    desk = Desk(listing, file, others, settings.reviewer or _login_name(), _draw(listing, file))
    server = ReviewServer(desk, settings.port)
    if settings.browser:
        webbrowser.open(server.url)
    return server


@takes(VerdictSettings)
def evaluate_verdicts(settings: VerdictSettings) -> SampleReport:
    """Estimate precision at 1 and 3, from the verdicts on the sample that `review` last drew.

    >>> sparqlmine.semantify("examples/cities.ttl", scorer="max", min_support=3).save("found.ttl")
    >>> sparqlmine.review("found.ttl", sample=2, reviewer="Ada", browser=False).close()
    >>> sparqlmine.evaluate_verdicts("found.ttl").size
    2
    """
    listing, file, others = _opened(settings)
    if (draw := _draw(listing, file)) is None:
        problem = "other predictions than these" if file.samples else "no random sample"
        raise SparqlmineError(
            f"{file.path} is about {problem}, and verdicts that were not drawn at random say "
            f"nothing of the rest. Run `sparqlmine review {settings.predictions} --sample 60`."
        )
    return draw.report(latest([*file.current.values(), *others]))


def _opened(settings: VerdictSettings) -> tuple[PredictionFile, VerdictFile, list[Verdict]]:
    """A spreadsheet's verdicts are read, but new ones never go there."""
    path = Path(settings.predictions)
    if is_verdict_file(path):
        raise UsageError(f"{path} holds verdicts. Give the predictions, and this as --verdicts.")
    listing, own = read_predictions(path), Path(settings.verdicts or beside(path))
    others = list(in_sheet(path)) if is_sheet(path) else []
    if is_sheet(own):
        others, own = others + read_verdicts(own), beside(path)
    if own.suffix.lower() != ".ttl" or not own.parent.is_dir():
        raise UsageError(f"{own}: give --verdicts a .ttl or .csv file, in a folder that exists.")
    file = VerdictFile(own)
    return listing, file, file.news_among(others)


def _draw(listing: PredictionFile, file: VerdictFile) -> Draw | None:
    own = [sample for sample in file.samples if sample.digest == listing.digest]
    return Draw(listing, own[-1].size, own[-1].seed) if own else None


def _login_name() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # as in a container
        raise UsageError("This user has no login name. Give your name with --reviewer.") from None
