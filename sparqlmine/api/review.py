"""`review` and `evaluate_verdicts`."""

import getpass
import webbrowser
from pathlib import Path
from typing import TYPE_CHECKING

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
from sparqlmine.sources.source import PathLike

if TYPE_CHECKING:
    from sparqlmine.review_page.server import ReviewServer


def review(
    predictions: PathLike,
    *,
    verdicts: PathLike | None = None,
    sample: int | None = None,
    seed: int = 0,
    reviewer: str | None = None,
    port: int = 0,
    browser: bool = True,
) -> "ReviewServer":
    """Serve the review page in the background. The result has its `url`, and `close()`."""
    from sparqlmine.review_page.desk import Desk
    from sparqlmine.review_page.server import ReviewServer

    if sample is not None and sample < 1:
        raise UsageError(f"--sample is {sample}. Give 1 or more.")
    path = Path(predictions)
    listing, file, others = _opened(path, verdicts)
    if not listing.outlines:
        raise SparqlmineError(f"{path} has no predictions. Write it with a lower --min-confidence.")
    file.routes = listing.routes
    if sample:
        file.note_sample(sample, seed, listing.digest)
    desk = Desk(listing, file, others, reviewer or _login_name(), _draw(listing, file))
    server = ReviewServer(desk, port)
    if browser:
        webbrowser.open(server.url)
    return server


def evaluate_verdicts(predictions: PathLike, *, verdicts: PathLike | None = None) -> SampleReport:
    """Precision at 1 and 3, from the verdicts on the sample that `review` last drew."""
    listing, file, others = _opened(Path(predictions), verdicts)
    if (draw := _draw(listing, file)) is None:
        problem = "other predictions than these" if file.samples else "no random sample"
        raise SparqlmineError(
            f"{file.path} is about {problem}, and verdicts that were not drawn at random say "
            f"nothing of the rest. Run `sparqlmine review {predictions} --sample 60`."
        )
    return draw.report(latest([*file.current.values(), *others]))


def _opened(
    path: Path, verdicts: PathLike | None
) -> tuple[PredictionFile, VerdictFile, list[Verdict]]:
    """A spreadsheet's verdicts are read, but new ones never go there."""
    if is_verdict_file(path):
        raise UsageError(f"{path} holds verdicts. Give the predictions, and this as --verdicts.")
    listing, own = read_predictions(path), Path(verdicts or beside(path))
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
