"""How many of the triples that curators later removed does the default `audit` find?"""

import argparse
from pathlib import Path

from known import triples_in

import sparqlmine


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with a folder for each data set")
    for truth in sorted(parser.parse_args().data.glob("*/truth/removed.nt.gz")):
        folder = truth.parents[1]
        removed = triples_in(truth)
        findings = sparqlmine.audit(sorted(folder.glob("*.nt.gz")))
        wrong = [one.triple for one in findings if one.kind == "wrong"]
        print(f"{folder.name}: {len(removed.intersection(wrong))} of {len(removed):,} found")
        if (correct := truth.with_name("correct.nt.gz")).exists():
            all_judged = removed | triples_in(correct)
            judged = [fact for fact in wrong if fact in all_judged][:100]
            print(f"  {len(removed.intersection(judged))} of the first {len(judged)} judged")


if __name__ == "__main__":
    main()
