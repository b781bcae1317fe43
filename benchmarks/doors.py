"""Times each way into the program beside what it should be compared with, and prints the ratio.

A door whose name ends in "x10" compares a graph of an awkward shape with one a tenth of its size,
so a ratio up to 10 is linear growth.
"""

import argparse
import shlex
import sys
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

from processes import SPARQLMINE, Cost, once
from shapes import awkward
from speed import as_table, facts_of

PARSE = "import sys, pyoxigraph\nfor quad in pyoxigraph.parse(path=sys.argv[1]): pass"
BULK_LOAD = """import sys, pyoxigraph
store = pyoxigraph.Store(sys.argv[2])
store.bulk_load(path=sys.argv[1])
store.optimize()"""
PEOPLE = 50_000
Command = Sequence[object]
Door = Callable[[], tuple[Cost, Cost]]


class Doors:
    """The pairs of commands. A generated input is written when it is first needed."""

    def __init__(self, data: Path, work: Path, amie: Sequence[str]) -> None:
        self._data = data
        self._work = work
        self._amie = amie

    def all(self) -> dict[str, Door]:
        """Each door by its name."""
        films = sorted((self._data / "dbpedia-films").glob("*.nt.gz"))
        paper = ["semantify", *films, "--scorer", "noisy-or"]
        question = ["--subject", "dbr:Blade_Runner", "--relation", "dbo:director"]
        doors: dict[str, Door] = {
            "mine fb15k-237 / AMIE": lambda: self.mining("fb15k-237"),
            "mine dbpedia-pool / AMIE": lambda: self.mining("dbpedia-pool"),
            "mine --engine sparql / AMIE": lambda: self.mining("fb15k-237", "--engine", "sparql"),
            "noisy-or by SPARQL / index": lambda: self.both([*paper, "--engine", "sparql"], paper),
            "first question / semantify": lambda: self.both(
                ["predict", *films, *question], ["semantify", *films]
            ),
            "first run / second run": self.first_run,
            "load / Oxigraph's loader": self.loading,
            "profile 20,000 files / one file": self.many_files,
            "predict docred / dbpedia-films": lambda: self.both(
                ["predict", *(self._data / "docred").glob("*.nt.gz")], ["predict", *films]
            ),
        }
        for command in ("mine", "profile"):
            for suffix in ("ttl", "rdf", "jsonld"):
                doors[f"{command} .{suffix} / parse"] = self.parsing(command, suffix)
        for command in ("audit", "predict"):
            doors[f"{command} deep hierarchy x10"] = self.growth(command, "deep_hierarchy", 5_000)
            doors[f"{command} many relations x10"] = self.growth(command, "many_relations", 5_000)
            doors[f"{command} dense graph x10"] = self.growth(command, "dense", 10_000)
        of_thing = ["--subject", "ex:thing1", "--relation", "ex:relation1"]
        doors["question dense graph x10"] = self.growth("predict", "dense", 10_000, *of_thing)
        return doors

    def ours(self, command: Command, **environment: str) -> Cost:
        """The cost of one of our commands. Its result goes to standard output."""
        return once([*SPARQLMINE, *command], environment, output=self._work / "output")

    def both(self, first: Command, second: Command) -> tuple[Cost, Cost]:
        """Two of our commands."""
        return self.ours(first), self.ours(second)

    def generated(self, shape: str, size: int, suffix: str = "ttl") -> Path:
        """The file of one of the awkward shapes."""
        path = self._work / f"{shape}-{size}.{suffix}"
        return path if path.exists() else awkward.written(getattr(awkward, shape)(size), path)

    def mining(self, name: str, *flags: str) -> tuple[Cost, Cost]:
        """Both programs mine the same table."""
        table = as_table(facts_of(self._data / name), self._work / "facts.tsv")
        return self.ours(["mine", table, *flags]), once([*self._amie, table])

    def first_run(self) -> tuple[Cost, Cost]:
        """The README's first command, before and after its kernels are compiled."""
        command = ["semantify", Path(__file__).parents[1] / "examples" / "cities.ttl"]
        with tempfile.TemporaryDirectory() as kernels:
            return tuple(self.ours(command, NUMBA_CACHE_DIR=kernels) for _ in range(2))

    def loading(self) -> tuple[Cost, Cost]:
        """Each fills a new store."""
        source = self.generated("records", PEOPLE)
        with tempfile.TemporaryDirectory() as folder:
            ours = self.ours(["load", source, "--store", Path(folder, "ours")])
            return ours, once([sys.executable, "-c", BULK_LOAD, source, Path(folder, "peer")])

    def many_files(self) -> tuple[Cost, Cost]:
        """The same triples in a file for each record, and in one."""
        folder = awkward.many_files(self._work / "records", 20_000)
        return self.both(["profile", folder], ["profile", self.generated("records", 20_000, "rdf")])

    def parsing(self, command: str, suffix: str) -> Door:
        """A command on half a million triples, beside pyoxigraph merely iterating over them."""

        def door() -> tuple[Cost, Cost]:
            source = self.generated("records", PEOPLE, suffix)
            return self.ours([command, source]), once([sys.executable, "-c", PARSE, source])

        return door

    def growth(self, command: str, shape: str, size: int, *flags: str) -> Door:
        """A command on a graph of this shape and size, and on one a tenth of that."""
        return lambda: self.both(
            *([command, self.generated(shape, one), *flags] for one in (size, size // 10))
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with a folder for each data set")
    parser.add_argument("--amie", default="", help="its command line, less the file to mine")
    parser.add_argument("--only", nargs="+", default=[""], help="parts of the doors' names")
    parser.add_argument("--keep", type=Path, help="a folder in which the generated graphs stay")
    arguments = parser.parse_args()
    print("| Door | Ours | Beside | Ratio |\n" + "|---" * 4 + "|")
    with tempfile.TemporaryDirectory() as work:
        doors = Doors(arguments.data, arguments.keep or Path(work), shlex.split(arguments.amie))
        for name, door in doors.all().items():
            is_wanted = any(part in name for part in arguments.only)
            if is_wanted and (arguments.amie or "AMIE" not in name):
                ours, other = door()
                ratio = ours.seconds / other.seconds
                print(f"| {name} | {ours} | {other} | {ratio:.3g} |", flush=True)


if __name__ == "__main__":
    main()
