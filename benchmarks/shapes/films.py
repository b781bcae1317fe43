"""Renamed copies of the facts, types and links of dbpedia-films, which all share its hubs."""

from collections import Counter
from pathlib import Path

from isal import igzip

from shapes.planting import HUB, TYPE, Answers

_COPY = b"\0"  # stands for the number of a copy


def grow(films: Path, folder: Path, copies: int) -> Answers:
    """Write so many copies into a folder. Nothing is planted, so the answers only count triples."""
    files = {
        path.name: [line.split()[:3] for line in igzip.decompress(path.read_bytes()).splitlines()]
        for path in sorted(films.glob("*.nt.gz"))
    }
    uses = Counter(value for _, _, value in files["facts.nt.gz"])

    def renamed(term: bytes) -> bytes:
        return term if uses[term] >= HUB else term[:-1] + _COPY + b">"

    triples = 0
    is_a = f"<{TYPE}>".encode()
    for name, rows in files.items():
        lines = [
            b"%b %b %b .\n"
            % (renamed(subject), predicate, end if predicate == is_a else renamed(end))
            for subject, predicate, end in rows
        ]
        renamed_lines = [line for line in lines if _COPY in line]
        triples += len(lines) + (copies - 1) * len(renamed_lines)
        with igzip.open(folder / name, "wb", 1) as file:
            for copy in range(copies):
                file.write(b"".join(renamed_lines if copy else lines).replace(_COPY, b"_%d" % copy))
    return Answers(triples, {}, [])
