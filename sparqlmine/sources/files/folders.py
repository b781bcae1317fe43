"""Finds the data files in a folder or a zip archive, and notes each file that is passed over."""

import re
import zipfile
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from sparqlmine.errors import SparqlmineError
from sparqlmine.sources.files.data_file import FORMATS, DataFile, extension, reading
from sparqlmine.sources.files.our_outputs import is_our_output
from sparqlmine.sources.files.seals import DATA_SET, FACTS, sealed_kinds
from sparqlmine.sources.files.table import Table

PassedOver = dict[Path, str]
"""The reason for each file that is not read. A reason completes the words "Passed over as"."""

_HIDDEN = "hidden"
_EMPTY = "empty"
_NO_FORMAT = "of no known format"
_NOTES = "notes"
_NEGATIVES = "a benchmark's negatives"
_OPENKE_EXTRAS = "OpenKE's other files"
_OURS = "sparqlmine's own output"
_LISTS = "lists with under three columns"

_HIDDEN_NAME = re.compile(r"\.|~\$|__MACOSX$")  # Excel's locks start with ~$
_NOTE_WORDS = {"readme", "license", "licence", "copying", "notice", "changelog"}
_NEGATIVE_WORDS = {"neg", "negative", "negatives"}
_POSITIVE_WORDS = {"pos", "positive", "positives"}
_SPLIT_WORDS = {"train", "valid", "validation", "val", "dev", "test"}


def data_files(
    paths: Sequence[Path], format: str, passed_over: PassedOver
) -> dict[Path, list[DataFile]]:
    """Return the data files of each path: itself, or those in a folder or archive at any depth.

    A file that the user names is read. But a pattern such as *.ttl also matches the results of an
    earlier run, so those that nobody has changed are passed over if anything else is given.
    """
    results = set(filter(_is_unchanged_result, paths)) if len(paths) > 1 else set()
    if results != set(paths):
        passed_over.update(dict.fromkeys(sorted(results), _OURS))
        paths = [path for path in paths if path not in results]
    return {path: _files_of(path, format, passed_over) for path in paths}


def _is_unchanged_result(path: Path) -> bool:
    return path.is_file() and bool(sealed_kinds(path) - {FACTS, DATA_SET})


def _files_of(path: Path, format: str, passed_over: PassedOver) -> list[DataFile]:
    if not (path.is_dir() or _is_archive(path)):
        return [DataFile.at(path, format)]
    files = []
    for file in _chosen_by_name(path, format, passed_over):
        if is_our_output(file):
            passed_over[file.name] = _OURS
        else:
            files.append(file)
    if not files:
        raise _without_data(path, passed_over)
    reasons = {file: _why_no_table(file) for file in files}
    if all(reasons.values()):
        return files  # so that reading them says what is wrong
    passed_over.update({file.name: reason for file, reason in reasons.items() if reason})
    return [file for file in files if not reasons[file]]


def _without_data(path: Path, passed_over: PassedOver) -> SparqlmineError:
    what = "is not a store, and holds" if path.is_dir() else "holds"
    if any(why == _OURS and name.is_relative_to(path) for name, why in passed_over.items()):
        return SparqlmineError(f"{path} {what} no data but {_OURS}. Check the path.")
    return SparqlmineError(
        f"{path} {what} no file whose name tells a format. Check the path, or name the "
        "format with --input-format."
    )


def _is_archive(path: Path) -> bool:
    return path.suffix.lower() == ".zip"


def _sizes(path: Path) -> dict[Path, int]:
    """The size of each file in a folder or an archive, by its name there."""
    if path.is_dir():
        files = filter(Path.is_file, path.rglob("*"))
        return {file.relative_to(path): file.stat().st_size for file in files}
    with reading(path), zipfile.ZipFile(path) as archive:
        members = (member for member in archive.infolist() if not member.is_dir())
        return {Path(member.filename): member.file_size for member in members}


def _chosen_by_name(path: Path, format: str, passed_over: PassedOver) -> Iterator[DataFile]:
    sizes = _sizes(path)
    negatives = _negatives_among(list(sizes))
    for name in sorted(sizes):
        if hidden := _hidden_part(name):
            passed_over[path / hidden] = _HIDDEN
        elif reason := _why_no_data(name, format, sizes):
            passed_over[path / name] = reason
        elif name in negatives:
            passed_over[path / name] = _NEGATIVES
        elif not path.is_dir():
            yield DataFile.at(path, format, name.as_posix())
        elif _is_archive(name):
            yield from _chosen_by_name(path / name, format, passed_over)
        else:
            yield DataFile.at(path / name, format)


def _hidden_part(name: Path) -> Path | None:
    """The file if it is hidden, or the hidden folder that holds it."""
    for depth, part in enumerate(name.parts, 1):
        if _HIDDEN_NAME.match(part):
            return Path(*name.parts[:depth])
    return None


def _why_no_data(name: Path, format: str, sizes: Mapping[Path, int]) -> str:
    """The reason to pass over a file without opening it. Empty if there is none."""
    if not sizes[name]:
        return _EMPTY
    if name.with_name("train2id.txt") in sizes:
        is_split = re.fullmatch(r"(train|valid|test)2id\.txt", name.name)
        return "" if is_split else _OPENKE_EXTRAS
    if extension(name).lstrip(".") in (*FORMATS, "zip"):
        return ""
    if not format or name.name.startswith("_"):  # Hadoop's marks, such as _SUCCESS
        return _NO_FORMAT
    is_note = name.name.lower() in _NOTE_WORDS or name.suffix.lower() in (".md", ".rst")
    return _NOTES if is_note else ""


def _words(name: Path) -> tuple[str, ...]:
    """The words of a path, without the extensions of its format and compression."""
    without_format = name.as_posix().lower().rpartition(extension(name) or ".")[0]
    return tuple(re.findall(r"[^\W_]+", without_format or name.as_posix().lower()))


def _negatives_among(names: list[Path]) -> set[Path]:
    """The files such as test_negatives.tsv, beside a test.tsv or a test_positives.tsv.

    The name must also be that of a split, or gram-negative.nt would go for gram-positive.nt.
    """

    def split_of(words: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(word for word in words if word not in _NEGATIVE_WORDS | _POSITIVE_WORDS)

    words_of = {name: _words(name) for name in names}
    negative = {name for name, words in words_of.items() if _NEGATIVE_WORDS.intersection(words)}
    splits = {
        split_of(words)
        for name, words in words_of.items()
        if name not in negative and _SPLIT_WORDS.intersection(_words(Path(name.name)))
    }
    return {name for name in negative if split_of(words_of[name]) in splits}


def _why_no_table(file: DataFile) -> str:
    """The reason to pass over a .txt file for what it holds. Empty if there is none."""
    if extension(file.name) != ".txt" or file.format == "openke":
        return ""
    by_content = DataFile.at(file.path, member=file.member)
    if by_content.syntax:
        return ""
    widths = [len(cells) for _, cells in Table(by_content).sample if any(cells)]
    if _NOTE_WORDS.intersection(_words(Path(file.name.name))) and _is_prose(widths):
        return _NOTES
    is_list = 2 * sum(width >= 3 for width in widths) < len(widths)
    return _LISTS if is_list and file.format == "table" else ""


def _is_prose(widths: list[int]) -> bool:
    """Most of a table's rows have the same number of cells, and most lines of prose do not."""
    if len(widths) < 2:
        return True
    ((_, rows_alike),) = Counter(widths).most_common(1)
    return rows_alike < 0.8 * len(widths)
