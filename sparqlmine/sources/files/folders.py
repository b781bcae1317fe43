"""Finds the data files in a folder or a zip archive."""

import re
import zipfile
from pathlib import Path

from sparqlmine.errors import SparqlmineError
from sparqlmine.sources.files.data_file import FORMATS, SIGNATURE, DataFile, extension, reading
from sparqlmine.sources.files.table import Table

# Hidden files, Excel's locks, notes, and the false triples that come with some benchmarks.
_NO_DATA = re.compile(
    r"(?i)[._]|~\$|(readme|licen[cs]e|copying|notice|changelog)\b|.*[._-]neg(atives?)?\b"
)
_OUR_FILES = (
    SIGNATURE.encode(),
    b"# Verdicts for sparqlmine",
    b"# Lines that sparqlmine skipped",
    b"rule\tsupport\t",
    b"subject,predicate,object,confidence,rank,",
)


def data_files(path: Path, format: str, passed_over: list[Path]) -> list[DataFile]:
    """The file itself, or all data files in the folder or archive, at any depth.

    Text files that hold no triples are added to `passed_over`, unless there are no others.
    """
    if path.is_dir():
        inside = [own.relative_to(path) for own in sorted(path.rglob("*")) if own.is_file()]
        files = [
            file
            for name in _chosen(inside, format)
            if (path / name).stat().st_size
            for file in data_files(path / name, format, passed_over)
        ]
    elif path.suffix.lower() == ".zip":
        with reading(path), zipfile.ZipFile(path) as archive:
            inside = sorted(Path(own.filename) for own in archive.infolist() if own.file_size)
        files = [DataFile.at(path, format, name.as_posix()) for name in _chosen(inside, format)]
    else:
        return [DataFile.at(path, format)]
    if not (files := [file for file in files if not _is_ours(file)]):
        what = "is not a store, and holds" if path.is_dir() else "holds"
        raise SparqlmineError(
            f"{path} {what} no file whose name tells a format. Check the path, or name the "
            "format with --input-format."
        )
    others = [file for file in files if not _is_list(file)] or files
    passed_over += [file.name for file in files if file not in others]
    return others


def _is_list(file: DataFile) -> bool:
    """Whether this is a .txt file with under three columns, such as a list of names."""
    if file.format != "table" or extension(file.name) != ".txt":
        return False
    widths = [len(cells) for _, cells in Table(file).sample if any(cells)]
    return 2 * sum(width >= 3 for width in widths) < len(widths)


def _chosen(names: list[Path], format: str) -> list[Path]:
    """Chosen by name. In an OpenKE folder, the other files only name or repeat the triples."""
    openke = {name.parent for name in names if name.name == "train2id.txt"}
    return [
        name
        for name in names
        if not any(map(_NO_DATA.match, name.parts))
        and (format or extension(name).lstrip(".") in (*FORMATS, "zip"))
        and (name.parent not in openke or re.fullmatch(r"(train|valid|test)2id\.txt", name.name))
    ]


def _is_ours(file: DataFile) -> bool:
    """Rules, predictions and verdicts that were saved beside the data are no part of it."""
    with file.open() as stream:
        return bool(stream.read(64).startswith(_OUR_FILES))
