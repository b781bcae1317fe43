import shutil
from contextlib import ExitStack

import pytest

import sparqlmine
from sparqlmine.formats.predictions.reading import read_predictions
from tests.support.browser import PATIENCE, Curator, chromium
from tests.support.graphs import EX, hide, n_triples, studio

MARKUP = '<img src=x onerror="document.title=1"><b>bold</b>'


@pytest.fixture(scope="session")
def written(tmp_path_factory):
    """About 400 predictions on links, as p.ttl and p.csv. Every film's label holds markup."""
    folder = tmp_path_factory.mktemp("written")
    graph = hide(studio(60), ["composer", "actor"], 0.2)[0]
    label = "<http://www.w3.org/2000/01/rdf-schema#label>"
    labels = "".join(f"<{EX}film{n}> {label} '=1+{n} é {MARKUP}' .\n" for n in range(60))
    (source := folder / "graph.ttl").write_text(n_triples(graph) + labels, encoding="utf-8")
    found = sparqlmine.semantify(
        source, scorer="max", min_support=5, min_pca=0.05, min_confidence=0, engine="index"
    )
    for name in ("p.ttl", "p.csv"):
        found.save(folder / name)
    return folder


@pytest.fixture
def predictions(written, tmp_path):
    shutil.copytree(written, tmp_path, dirs_exist_ok=True)
    return tmp_path / "p.ttl"


@pytest.fixture(scope="module")
def browser():
    if not shutil.which("chromium"):
        pytest.skip("Chromium is not installed: apt-get install chromium")
    with chromium() as started:
        yield started


@pytest.fixture
def review(browser):
    """Serves a file in this process, and opens it in a new tab. A script error fails the test."""
    errors = []
    with ExitStack() as stack:
        context = stack.enter_context(browser.new_context())
        context.set_default_timeout(PATIENCE)

        def opened(path, reviewer="me", **options):
            page = Curator(context.new_page())
            page.on("pageerror", errors.append)
            server = sparqlmine.review(path, browser=False, reviewer=reviewer, **options)
            page.server = stack.enter_context(server)
            page.goto(server.url)
            return page

        yield opened
    assert not errors


@pytest.fixture
def found(predictions):
    return list(read_predictions(predictions))
