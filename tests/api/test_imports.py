"""The order of the packages, and the libraries that they need."""

import ast
import re
import sys
import tomllib
from graphlib import TopologicalSorter
from importlib.metadata import packages_distributions

from tests.support.graphs import ROOT

ORDER = """terms sources graph rules schema counting mining predictions features candidates model
    questions tasks formats evaluation profiling review_page api cli""".split()  # noqa: SIM905
MODULES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
    for path in (ROOT / "sparqlmine").rglob("*.py")
}


def imported_by(node):
    """The modules that are imported at run time, also inside functions."""
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        inner = (f"{node.module}.{alias.name}" for alias in node.names)
        yield from (name if name in MODULES else node.module for name in inner)
    elif not (isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"):
        for child in ast.iter_child_nodes(node):
            yield from imported_by(child)


IMPORTS = {name: set(imported_by(ast.parse(path.read_bytes()))) for name, path in MODULES.items()}


def place(module):
    """-1 for other libraries, and for the modules at the top, which every package may import."""
    top, package, *_ = *module.split("."), ""
    return ORDER.index(package) if top == "sparqlmine" and package in ORDER else -1


def test_a_package_imports_only_from_those_before_it():
    folders = {path.parent.name for path in (ROOT / "sparqlmine").glob("*/__init__.py")}
    assert folders == {*ORDER, "presets"}
    backward = [(a, b) for a, imports in IMPORTS.items() for b in imports if place(b) > place(a)]
    assert backward == [("sparqlmine.__main__", "sparqlmine.cli.main")]


def test_there_is_no_import_cycle():
    assert set(TopologicalSorter(IMPORTS).static_order()) >= MODULES.keys()


def test_every_library_that_is_imported_is_declared():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    extras = project["optional-dependencies"]
    lines = project["dependencies"] + [x for name in extras if name != "dev" for x in extras[name]]

    def normalized(line):
        return re.sub("[-_.]", "-", re.match(r"[\w.-]+", line)[0]).lower()

    declared, providers = set(map(normalized, lines)), packages_distributions()
    libraries = {name.partition(".")[0] for imports in IMPORTS.values() for name in imports}
    libraries -= {*sys.stdlib_module_names, "sparqlmine", "compression"}  # the last is new in 3.14
    undeclared = [
        n for n in libraries if declared.isdisjoint(map(normalized, providers.get(n, [n])))
    ]
    assert not undeclared
