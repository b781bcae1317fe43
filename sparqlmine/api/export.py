"""`export`."""

from sparqlmine.api.keywords import takes
from sparqlmine.formats.exporting import Exported, export_file
from sparqlmine.settings import ExportSettings


@takes(ExportSettings)
def export(settings: ExportSettings) -> Exported:
    """Write accepted facts, predictions or rules, in the format of the output's extension.

    >>> sparqlmine.export("examples/cities.rules", "rules.rq").what
    'rule'
    """
    return export_file(settings)
