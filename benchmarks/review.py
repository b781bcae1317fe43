"""How soon the review page is usable with many predictions, and how long a verdict takes."""

import argparse
import statistics
import sys
import tempfile
import time
from pathlib import Path

from pyoxigraph import parse

import sparqlmine

sys.path.append(str(Path(__file__).parents[1]))
from tests.support.browser import chromium, reviewing

VERDICT = """async () => {
    const status = document.getElementById("status"), start = performance.now();
    const saved = new Promise((done) =>
        new MutationObserver(done).observe(status, {childList: true}));
    document.getElementById("accept").click();
    await saved;
    const taken = performance.now() - start;
    await new Promise((later) => setTimeout(later, 200));
    return taken;
}"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with facts, links and types")
    parser.add_argument("--top", type=int, default=9000, help="predictions for each relation")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name, chromium() as browser:
        found = sparqlmine.semantify(
            arguments.data.glob("*.nt.gz"), min_confidence=0, top=arguments.top
        )
        path = Path(name, "predictions.ttl")
        found.save(path)
        start = time.perf_counter()
        sum(1 for _ in parse(path=path))
        print(f"{len(found):,} predictions")
        print(f"pyoxigraph alone parses them in {time.perf_counter() - start:.1f} s")
        page = browser.new_page()
        start = time.perf_counter()
        with reviewing(path) as url:
            page.goto(url)
            page.wait_for_selector("#matches:not(:empty)")
            print(f"From the command to the first prediction: {time.perf_counter() - start:.1f} s")
            times = [page.evaluate(VERDICT) for _ in range(200)]
        print(f"Saved in: median {statistics.median(times):.0f} ms, most {max(times):.0f} ms")


if __name__ == "__main__":
    main()
