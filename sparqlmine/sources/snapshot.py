"""A copy of a store's edges, kept in its folder, from which a run starts faster than from files."""

import hashlib
import json
import uuid
import zipfile
from contextlib import suppress
from pathlib import Path

import numpy as np

from sparqlmine.arrays import joined
from sparqlmine.sources.triples import Tally, Triples
from sparqlmine.terms.arena import Terms
from sparqlmine.terms.labels import LabelChoice

_NAME = "sparqlmine-index.npz"
_LAYOUT = 2
_UNREADABLE = OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile


class Snapshot:
    """A snapshot is valid only while the store's files are unchanged, so any write outdates it."""

    def __init__(self, folder: Path, state: str, language: str) -> None:
        self._folder, self._path, self._language = folder, folder / _NAME, language
        self._opened, self._state = state, f"{_LAYOUT} {language} {state}"

    def size(self) -> int | None:
        """How many triples it holds; None if it is missing, stale or damaged."""
        with suppress(*_UNREADABLE), np.load(self._path) as saved:
            if str(saved["state"]) == self._state:
                return int(saved["sizes"].sum())
        return None

    def read(self) -> Triples | None:
        with suppress(*_UNREADABLE), np.load(self._path) as saved:
            if str(saved["state"]) == self._state:
                about = json.loads(saved["about"].tobytes())
                pairs = np.split(saved["pairs"], np.cumsum(saved["sizes"]))
                return Triples(
                    Terms.of(saved["terms"].tobytes().decode().split("\n")),
                    dict(zip(about["predicates"], pairs, strict=False)),
                    {predicate: Tally(*tally) for predicate, tally in about["not_held"].items()},
                    LabelChoice.restored(self._language, about["labels"]),
                    frozenset(),
                )
        return None

    def write(self, triples: Triples) -> None:
        """It is only a cache, so a folder that cannot be written is no error."""
        about = {
            "predicates": list(triples.by_predicate),
            "not_held": triples.not_held,
            "labels": triples.label_choice.saved(),
        }
        temporary = self._folder / f"sparqlmine-{uuid.uuid4().hex[:8]}.partial.npz"
        with suppress(OSError):
            try:
                np.savez(
                    temporary,
                    state=np.array(self._state),
                    about=np.frombuffer(json.dumps(about).encode(), np.uint8),
                    terms=np.frombuffer("\n".join(triples.terms).encode(), np.uint8),
                    sizes=np.array([len(keys) for keys in triples.by_predicate.values()], np.int64),
                    pairs=joined(list(triples.by_predicate.values())).astype(np.int64),
                )
                if state_of(self._folder) == self._opened:
                    temporary.replace(self._path)
            finally:
                temporary.unlink(missing_ok=True)


def state_of(folder: Path) -> str:
    files = []
    for path in sorted(folder.iterdir()):
        if path.suffix in (".sst", ".log") or path.name.startswith(("MANIFEST", "IDENTITY")):
            with suppress(FileNotFoundError):
                status = path.stat()
                files.append((path.name, status.st_size, status.st_mtime_ns))
    return hashlib.sha256(repr(files).encode()).hexdigest()
