"""Mine Horn rules from RDF, and propose what links mean and which facts are missing."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from sparqlmine.errors import SparqlmineError
from sparqlmine.version import VERSION as __version__

if TYPE_CHECKING:
    from sparqlmine.api.evaluate import evaluate_facts, evaluate_links, evaluate_release
    from sparqlmine.api.evaluate_ranking import evaluate_ranking
    from sparqlmine.api.explain import explain
    from sparqlmine.api.export import export
    from sparqlmine.api.load import load
    from sparqlmine.api.mine import mine, verify
    from sparqlmine.api.options import open_graph
    from sparqlmine.api.predict import predict, semantify
    from sparqlmine.api.profile import gain, profile
    from sparqlmine.api.publish import publish
    from sparqlmine.api.results import Predictions, Rules
    from sparqlmine.api.review import evaluate_verdicts, review
    from sparqlmine.api.triads import evaluate_triads, triads

__all__ = [
    "Predictions",
    "Rules",
    "SparqlmineError",
    "__version__",
    "evaluate_facts",
    "evaluate_links",
    "evaluate_ranking",
    "evaluate_release",
    "evaluate_triads",
    "evaluate_verdicts",
    "explain",
    "export",
    "gain",
    "load",
    "mine",
    "open_graph",
    "predict",
    "profile",
    "publish",
    "review",
    "semantify",
    "triads",
    "verify",
]

_MODULES = {
    "profile": ("gain", "profile"),
    "evaluate": ("evaluate_facts", "evaluate_links", "evaluate_release"),
    "explain": ("explain",),
    "export": ("export",),
    "load": ("load",),
    "mine": ("mine", "verify"),
    "options": ("open_graph",),
    "predict": ("predict", "semantify"),
    "publish": ("publish",),
    "evaluate_ranking": ("evaluate_ranking",),
    "results": ("Predictions", "Rules"),
    "review": ("evaluate_verdicts", "review"),
    "triads": ("evaluate_triads", "triads"),
}


def __getattr__(name: str) -> Any:
    """Import a name when it is first used, so that `--help` need not wait for NumPy."""
    for module, names in _MODULES.items():
        if name in names:
            return getattr(import_module(f"sparqlmine.api.{module}"), name)
    raise AttributeError(f"module 'sparqlmine' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
