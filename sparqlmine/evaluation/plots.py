"""The precision-recall and reliability plots."""

from collections.abc import Mapping
from importlib.util import find_spec
from pathlib import Path

from sparqlmine.errors import SparqlmineError
from sparqlmine.evaluation.metrics import Quality
from sparqlmine.formats.files import output_format, replacing


def plot_format(path: Path) -> str:
    """The format that the path asks for. Raises if the plots could not be drawn or saved there."""
    if find_spec("matplotlib") is None:
        raise SparqlmineError(
            'Plots need matplotlib. Install it: pip install ".[plot]" in the clone.'
        )
    return output_format(path, ("png", "svg", "pdf"))


def save_plots(qualities: Mapping[str, Quality], path: Path) -> None:
    """Draw each scorer's precision-recall curve and its two reliability diagrams in one file."""
    chosen = plot_format(path)
    from matplotlib.figure import Figure

    figure = Figure(figsize=(13, 4.4), layout="constrained")
    curve, judged, visible = figure.subplots(1, 3)
    for scorer, quality in qualities.items():
        points = quality.precision_recall
        curve.plot([p[0] for p in points], [p[1] for p in points], label=scorer)
        for axes, bands in ((judged, quality.bands_judged), (visible, quality.bands_visible)):
            axes.plot([b.stated for b in bands], [b.observed.value or 0 for b in bands], marker="o")
    curve.set(title="Judged proposals", xlabel="recall of hidden facts", ylabel="precision")
    curve.legend()
    for axes, title in ((judged, "judged proposals"), (visible, "a value is already visible")):
        axes.plot([0, 1], [0, 1], color="grey", linestyle=":")
        axes.set(
            title=f"Reliability: {title}", xlabel="stated confidence", ylabel="observed precision"
        )
    for axes in (curve, judged, visible):
        axes.set(xlim=(0, 1.02), ylim=(0, 1.02))
    with replacing(path) as temporary:
        figure.savefig(temporary, format=chosen)
