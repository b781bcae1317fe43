"""The kinds of value that options take, each with its check and its name in `--help`."""

import os
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from sparqlmine.options.declaring import Value, whole_number

if TYPE_CHECKING:
    from sparqlmine.sources.source import Source

PathLike = str | os.PathLike[str]
Texts = str | Iterable[str]

Share = Annotated[float, Value(float, "SHARE", "a share from 0 to 1", lambda n: 0 <= n <= 1)]
Seconds = Annotated[float, Value(float, "SECONDS", "seconds above 0", lambda n: 0 < n < 1e8)]
Count = Annotated[int, whole_number(0)]
Positive = Annotated[int, whole_number(1)]
Atoms = Annotated[int, whole_number(1, 4)]
Port = Annotated[int, whole_number(0, 2**16 - 1)]
Seed = Annotated[int, whole_number(0, 2**32 - 1)]
Name = Annotated[str, Value(str, "NAME", "a name", bool)]
Names = Annotated[Texts, Value(list[str], "NAME", "one name or several")]
Url = Annotated[str, Value(str, "URL", "an address")]
Iri = Annotated[str, Value(str, "IRI", "an IRI", lambda iri: iri != "")]
Iris = Annotated[Texts, Value(list[str], "IRI", "one IRI or several")]
Pairs = Annotated[
    Texts | Mapping[str, str], Value(list[str], "NAME=VALUE", "a dict or NAME=VALUE texts")
]
Columns = Annotated[str | Sequence[str | int], Value(str, "S,R,O", "three columns")]
File = Annotated[PathLike, Value(Path, "FILE", "a path", lambda path: bool(Path(path)))]
Files = Annotated[PathLike | Iterable[PathLike], Value(list[Path], "FILE", "one path or several")]
Folder = Annotated[PathLike, Value(Path, "DIR", "a path")]
OneSource = Annotated["Source", Value(Path, "FILE", "a source")]
OtherSource = Annotated["Source", Value(list[Path], "FILE", "a source")]
NewSource = Annotated["Source", Value(list[str], "SOURCE...", "a source")]


def listed(texts: Texts | None) -> list[str]:
    """An option that takes one value or several, as a list of texts."""
    if isinstance(texts, str) or not isinstance(texts, Iterable):  # such as a NamedNode
        return [] if texts is None else [str(texts)]
    return list(map(str, texts))


def paths_in(*values: Any) -> list[Path]:
    """The paths among these values, each of which may also be a list, a tuple or None."""
    lists = (value if isinstance(value, list | tuple) else [value] for value in values)
    return [Path(one) for one in chain.from_iterable(lists) if isinstance(one, str | os.PathLike)]
