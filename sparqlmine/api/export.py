"""`export`."""

from sparqlmine.api.steps.keywords import takes
from sparqlmine.curation.exporting import Exported, export_file
from sparqlmine.formats.overwriting import forcing
from sparqlmine.settings import ExportSettings


@takes(ExportSettings)
def export(settings: ExportSettings) -> Exported:
    """Write accepted facts, predictions or rules, in the format of the output's extension.

    >>> sparqlmine.export("examples/cities.rules", "rules.rq").what
    'rule'
    """
    with forcing(settings.force):
        return export_file(settings)
