"""`review` and `evaluate_verdicts`."""

import getpass
import webbrowser
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from sparqlmine.api.steps.keywords import takes
from sparqlmine.curation.history import FoundVerdicts
from sparqlmine.errors import SparqlmineError, UsageError
from sparqlmine.evaluation.sampling import SampleReport, latest_draw
from sparqlmine.formats.predictions.reading import PredictionFile, read_predictions
from sparqlmine.formats.verdicts.file import is_verdict_file
from sparqlmine.settings import ReviewSettings, VerdictSettings

if TYPE_CHECKING:
    from sparqlmine.curation.page.server import ReviewServer


@takes(ReviewSettings)
def review(settings: ReviewSettings) -> "ReviewServer":
    """Serve the review page in the background. The result has its `url`, and `close()`.

    >>> sparqlmine.semantify("examples/cities.ttl", scorer="max", min_support=3).save("found.ttl")
    >>> with sparqlmine.review("found.ttl", reviewer="Ada", browser=False) as server:
    ...     server.url.startswith("http://127.0.0.1:")
    True
    """
    from sparqlmine.curation.page.desk import Desk
    from sparqlmine.curation.page.server import ReviewServer

    path = Path(settings.predictions)
    predictions, history = _opened(settings)
    if not predictions.claims:
        raise SparqlmineError(f"{path} has no predictions. Write it with a lower --min-confidence.")
    desk = Desk(predictions, history, settings.reviewer or _login_name())
    notes = [history.note, f"Each verdict is saved in {history.destination} as you give it."]
    server = ReviewServer(desk, settings.port, notes)
    try:  # only now, so that a busy port changes nothing
        if settings.sample:
            history.note_sample(settings.sample, settings.seed, predictions.digest)
    except SparqlmineError:
        server.close()
        raise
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
    predictions, history = _opened(settings)
    draw = latest_draw(predictions, history.samples)
    if draw is None:
        problem = "No random sample of these predictions has been reviewed"
        if history.samples:
            problem = f"{history.destination} is about other predictions than these"
        raise SparqlmineError(
            f"{problem}, and verdicts that were not drawn at random say nothing of the rest. "
            f"Run `sparqlmine review {settings.predictions} --sample 60`."
        )
    return replace(draw.report(history.standing), notes=[history.note])


def _opened(settings: VerdictSettings) -> tuple[PredictionFile, FoundVerdicts]:
    path = Path(settings.predictions)
    named = settings.verdicts
    if is_verdict_file(path):
        raise UsageError(f"{path} holds verdicts. Give the predictions, and this as --verdicts.")
    predictions = read_predictions(path)
    return predictions, FoundVerdicts.of(path, predictions, Path(named) if named else None)


def _login_name() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # as in a container
        raise UsageError("This user has no login name. Give your name with --reviewer.") from None
