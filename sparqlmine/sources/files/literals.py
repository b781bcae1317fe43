"""What the first pass over a file leaves for a second one, which reads only its literals."""

import json
from collections.abc import Iterator
from tempfile import TemporaryFile
from typing import TYPE_CHECKING

import numpy as np
from pyoxigraph import Literal, NamedNode

from sparqlmine.sources.files.rdf import Scanned

if TYPE_CHECKING:
    from sparqlmine.sources.files.line_kernels import NTriples


class LiteralsOfFile:
    """Which predicates have literals in a file. A pipe cannot be read twice, so its literals
    are copied to a temporary file."""

    def __init__(self, *, is_pipe: bool = False) -> None:
        self.predicates: set[str] = set()
        self._copy = TemporaryFile() if is_pipe else None  # noqa: SIM115

    def __del__(self) -> None:
        if self._copy:
            self._copy.close()

    def note(self, subject: NamedNode, predicate: str, value: Literal) -> None:
        self.predicates.add(predicate)
        if self._copy:
            row = subject.value, predicate, value.value, value.language or "", value.datatype.value
            self._copy.write(json.dumps(row).encode() + b"\n")

    def copied(self) -> Iterator[list[str]] | None:
        """Each literal's subject, predicate, text, language and datatype; None for a plain file."""
        if self._copy is None:
            return None
        self._copy.seek(0)
        return map(json.loads, self._copy)


def skip_edges(lines: "NTriples") -> Scanned:
    """Spares the parser the lines of three IRIs, which are most lines of a large dump."""
    return Scanned(np.sort(np.append(lines.literals, lines.others)).tolist(), lambda: None)
