"""Checks of what the review page shows."""

import re

from playwright.sync_api import expect

from tests.support.browser import PATIENCE
from tests.support.graphs import EX

expect.set_options(timeout=PATIENCE)


def reviewed(page, number):
    expect(page.locator("#progress")).to_have_text(re.compile(f"^{number} of"))


def shows(page, one):
    expect(page.locator("#card h2:visible")).to_have_text(one.sentence)


def matches(page, number):
    expect(page.locator("#matches")).to_have_text(f"{number} found")


def undo(page, message="Undone"):
    page.evaluate("document.getElementById('status').textContent = ''")
    page.press("z")
    expect(page.locator("#status")).to_contain_text(message)


def sheet_of(folder, rows):
    """Predictions from rows of subject label, relation and object label."""
    lines = [
        f"{EX}s{n},{EX}{p},{EX}o{n},{0.9 - n / 1000},{s},{o}" for n, (s, p, o) in enumerate(rows)
    ]
    header = "subject,predicate,object,confidence,subject_label,object_label"
    (path := folder / "own.csv").write_text("\n".join([header, *lines]), "utf-8")
    return path
