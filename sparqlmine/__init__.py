"""Mine Horn rules from RDF, and propose what links mean and which facts are missing."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from sparqlmine.errors import EndpointError, SparqlmineError, UsageError
from sparqlmine.version import VERSION as __version__

_NAMES_BY_MODULE = {
    "api.audit": "Audit audit",
    "api.classification": "evaluate_classification",
    "api.evaluate": "Evaluation evaluate_facts evaluate_links evaluate_ranking evaluate_release",
    "api.explain": "explain",
    "api.export": "export",
    "curation.exporting": "Exported",
    "api.returned.findings": "Findings",
    "api.graphs": "open_graph",
    "api.load": "load",
    "api.mine": "mine",
    "api.verify": "Verification verify",
    "api.predict": "predict semantify",
    "api.profile": "gain profile",
    "api.publish": "publish",
    "api.returned.predictions": "Predictions",
    "api.returned.rules": "Rules",
    "api.returned.writable": "Summary",
    "api.review": "evaluate_verdicts review",
    "api.triads": "Connections TriadEvaluation evaluate_triads triads",
    "evaluation.classification": "ClassificationReport",
    "evaluation.ranking": "RankingReport",
    "evaluation.release": "ReleaseReport",
    "evaluation.sampling": "SampleReport",
    "graph.graph": "Graph",
    "results.edits": "Change Edit",
    "results.record": "Prediction Reason",
    "profiling.gain": "Gain",
    "profiling.overview": "Profile",
    "curation.page.server": "ReviewServer",
    "rules.rule": "Atom MeasuredRule Rule",
    "terms.quads": "Quad",
}
_MODULE_OF = {name: module for module, names in _NAMES_BY_MODULE.items() for name in names.split()}

if TYPE_CHECKING:  # which takes `import name as name` for an export
    from sparqlmine.api.audit import Audit as Audit
    from sparqlmine.api.audit import audit as audit
    from sparqlmine.api.classification import evaluate_classification as evaluate_classification
    from sparqlmine.api.evaluate import Evaluation as Evaluation
    from sparqlmine.api.evaluate import evaluate_facts as evaluate_facts
    from sparqlmine.api.evaluate import evaluate_links as evaluate_links
    from sparqlmine.api.evaluate import evaluate_ranking as evaluate_ranking
    from sparqlmine.api.evaluate import evaluate_release as evaluate_release
    from sparqlmine.api.explain import explain as explain
    from sparqlmine.api.export import export as export
    from sparqlmine.api.graphs import open_graph as open_graph
    from sparqlmine.api.load import load as load
    from sparqlmine.api.mine import mine as mine
    from sparqlmine.api.predict import predict as predict
    from sparqlmine.api.predict import semantify as semantify
    from sparqlmine.api.profile import gain as gain
    from sparqlmine.api.profile import profile as profile
    from sparqlmine.api.publish import publish as publish
    from sparqlmine.api.returned.findings import Findings as Findings
    from sparqlmine.api.returned.predictions import Predictions as Predictions
    from sparqlmine.api.returned.rules import Rules as Rules
    from sparqlmine.api.returned.writable import Summary as Summary
    from sparqlmine.api.review import evaluate_verdicts as evaluate_verdicts
    from sparqlmine.api.review import review as review
    from sparqlmine.api.triads import Connections as Connections
    from sparqlmine.api.triads import TriadEvaluation as TriadEvaluation
    from sparqlmine.api.triads import evaluate_triads as evaluate_triads
    from sparqlmine.api.triads import triads as triads
    from sparqlmine.api.verify import Verification as Verification
    from sparqlmine.api.verify import verify as verify
    from sparqlmine.curation.exporting import Exported as Exported
    from sparqlmine.curation.page.server import ReviewServer as ReviewServer
    from sparqlmine.evaluation.classification import ClassificationReport as ClassificationReport
    from sparqlmine.evaluation.ranking import RankingReport as RankingReport
    from sparqlmine.evaluation.release import ReleaseReport as ReleaseReport
    from sparqlmine.evaluation.sampling import SampleReport as SampleReport
    from sparqlmine.graph.graph import Graph as Graph
    from sparqlmine.profiling.gain import Gain as Gain
    from sparqlmine.profiling.overview import Profile as Profile
    from sparqlmine.results.edits import Change as Change
    from sparqlmine.results.edits import Edit as Edit
    from sparqlmine.results.record import Prediction as Prediction
    from sparqlmine.results.record import Reason as Reason
    from sparqlmine.rules.rule import Atom as Atom
    from sparqlmine.rules.rule import MeasuredRule as MeasuredRule
    from sparqlmine.rules.rule import Rule as Rule
    from sparqlmine.terms.quads import Quad as Quad
else:
    __all__ = ["EndpointError", "SparqlmineError", "UsageError", "__version__", *_MODULE_OF]


def __getattr__(name: str) -> Any:
    """Import a name when it is first used, so that `--help` need not wait for NumPy."""
    if name not in _MODULE_OF:
        raise AttributeError(f"module 'sparqlmine' has no attribute {name!r}")
    return getattr(import_module(f"sparqlmine.{_MODULE_OF[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *_MODULE_OF})
