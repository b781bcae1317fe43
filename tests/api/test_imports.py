"""The order of the packages, and the libraries that they need."""

import ast
import re
import sys
import tomllib
from graphlib import TopologicalSorter
from importlib.metadata import packages_distributions

from tests.support.graphs import ROOT

ORDER = """version errors runtime terms sources options vocabularies graph rules schema counting
    mining results settings features candidates model questions auditing formats evaluation
    curation profiling api cli __main__""".split()  # noqa: SIM905
MODULES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
    for path in (ROOT / "sparqlmine").rglob("*.py")
}


def imported_by(node, for_types):
    """The modules that are imported, also inside functions, and if asked also for types alone."""
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        inner = (f"{node.module}.{alias.name}" for alias in node.names)
        yield from (name if name in MODULES else node.module for name in inner)
    elif for_types or not (isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"):
        for child in ast.iter_child_nodes(node):
            yield from imported_by(child, for_types)


TREES = {name: ast.parse(path.read_bytes()) for name, path in MODULES.items()}
IMPORTS = {name: set(imported_by(tree, for_types=False)) for name, tree in TREES.items()}


def place(module):
    """-1 for other libraries. The exported names stand between `api` and `cli`."""
    if module == "sparqlmine":
        return ORDER.index("api") + 0.5
    top, _, rest = module.partition(".")
    return ORDER.index(rest.partition(".")[0]) if top == "sparqlmine" else -1


def test_a_package_imports_only_from_those_before_it_also_for_types():
    backward = [
        (name, imported)
        for name, tree in TREES.items()
        for imported in imported_by(tree, for_types=True)
        if place(imported) > place(name)
    ]
    assert backward == []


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
