"""Giving verdicts without the page: in a file, or in a sheet as a curator does."""

import csv

from sparqlmine.curation.history import VerdictHistory
from sparqlmine.formats.verdicts.verdict import NEVER, Verdict
from sparqlmine.results.record import Claim


def record(path, outcomes, reviewer="me", **fields):
    """`outcomes` are by fact or by claim. Returns the time by which they can be undone."""
    verdicts = [Verdict(NEVER, Claim(*c), own, reviewer, **fields) for c, own in outcomes.items()]
    return VerdictHistory([], path).record(verdicts)


def on_disk(*paths):
    """What holds, by fact for a prediction and by claim for a finding."""
    standing = VerdictHistory(paths).standing
    return {claim if claim.kind else claim.fact: own.words for claim, own in standing.items()}


def fill_in(sheet, words, delimiter=",", **columns):
    """Write verdicts in the first rows, but leave those with None. Returns all rows' facts."""
    with sheet.open(encoding="utf-8-sig", newline="") as text:
        rows = [row | columns for row in csv.DictReader(text)]
    for row, word in zip(rows, words, strict=False):
        row["verdict"] = row["verdict"] if word is None else word
        row["confidence"] = row["confidence"].replace(".", "," if delimiter == ";" else ".")
    with sheet.open("w", encoding="utf-8", newline="") as text:
        writer = csv.DictWriter(text, rows[0], delimiter=delimiter)
        writer.writeheader()
        writer.writerows(rows)
    return [(row["subject"], row["predicate"], row["object"]) for row in rows]
