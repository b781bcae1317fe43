"""AMIE's flags, and what takes their place here. docs/amie.md has the same table."""

from collections.abc import Iterable

from sparqlmine.errors import UsageError

OUR_FLAGS = {
    "mins": "--min-support",
    "minis": "--min-head-size",
    "minhc": "--min-head-coverage",
    "minpca": "--min-pca",
    "minc": "--min-standard-confidence",
    "enstd": "--standard-confidence",
    "maxad": "--max-atoms",
    "htr": "--head",
    "hexr": "--exclude-head",
    "btr": "--body",
    "bexr": "--exclude-body",
    "const": "--constants",
    "itr": "--constants-for",
    "iexr": "--exclude-constants-for",
    "nc": "--jobs",
    "ofile": "--output",
    "ofmt": "--format",
    "d": "--input-format",
}
WITHOUT_COUNTERPART = (
    *("auta", "bias", "caos", "datalog", "deml", "dpr", "dqrw", "ef", "fconst", "full", "maxadc"),
    *("mlg", "noHeuristics", "noKbExistsDetection", "noKbRewrite", "noSkyline", "ompca", "oout"),
    *("optimai", "optimcb", "optimfh", "ostd", "oute", "pm", "rl", "verbose", "vo"),
)


def refuse_amie_flags(words: Iterable[str]) -> None:
    """Raise a UsageError that names our flag, if a word is one of AMIE's flags.

    Call this before parsing, which would take -minpca for -m, and -oute for -o ute.
    """
    for word in words:
        if word == "--":  # only arguments follow
            break
        flag = word.partition("=")[0]
        if not flag.startswith("-"):
            continue
        if ours := OUR_FLAGS.get(flag.lstrip("-")):
            raise UsageError(f"{flag} is a flag of AMIE. Use {ours} with `sparqlmine mine`.")
        if flag[1:] in WITHOUT_COUNTERPART:
            raise UsageError(f"{flag} is a flag of AMIE that has no counterpart here. Drop it.")
