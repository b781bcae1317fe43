"""What all results have in common: a summary, and the means to be saved."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from sparqlmine.counting.choice import EngineChoice
from sparqlmine.errors import UsageError
from sparqlmine.formats.files import output_format, write_text
from sparqlmine.formats.overwriting import forcing
from sparqlmine.graph.contents import Contents
from sparqlmine.graph.graph import Graph
from sparqlmine.options.messages import naming_keywords
from sparqlmine.results.naming import Naming
from sparqlmine.runtime.progress import stage
from sparqlmine.settings import PredictSettings
from sparqlmine.sources.source import PathLike

if TYPE_CHECKING:
    import rdflib


@dataclass(frozen=True)
class Summary:
    """What a run read, how it counted, and notes for its user, such as why it found nothing."""

    contents: Contents
    engine: EngineChoice
    notes: list[str] = field(default_factory=list)
    left_out: dict[str, int] = field(default_factory=dict)
    """How many rules and predictions were held back, by kind and reason."""


class Writable:
    """A result that can be saved in each of its `formats`."""

    formats: tuple[str, ...]
    kind: str
    graph: Graph
    inputs: Sequence[Path]
    """The files that were read, which no output may replace."""

    @cached_property
    def _naming(self) -> Naming:
        return Naming(self.graph.sources, self.graph.names)

    def serialize(self, format: str | None = None) -> Iterator[str]:
        """The text of a file, piece by piece, in one of `formats`; by default in the first."""
        if format is not None and format not in self.formats:
            raise UsageError(f"The format is {format!r}. Give {' or '.join(self.formats)}.")
        return self._serialize(format or self.formats[0])

    def _serialize(self, format: str) -> Iterator[str]:
        raise NotImplementedError

    def _to_save(self, format: str, folder: Path) -> Iterator[str]:
        """The text for a file in this folder. It may report progress, unlike `_serialize`."""
        return self._serialize(format)

    @naming_keywords(PredictSettings, force="force=True")
    def save(self, path: PathLike, *, force: bool = False) -> None:
        """Write a file in the format of its extension. It appears whole or not at all.

        It replaces only an earlier output that nobody has changed. With `force`, it replaces any
        file but an input.
        """
        with forcing(force), stage(f"Writing {Path(path).name}"):
            chosen = output_format(Path(path), self.formats, self.inputs, self.kind)
            write_text(Path(path), self._to_save(chosen, Path(path).parent), self.kind)

    def to_rdflib(self) -> rdflib.Graph:
        """The same triples as in the Turtle file."""
        import rdflib

        return rdflib.Graph().parse(data="".join(self.serialize("ttl")), format="turtle")
