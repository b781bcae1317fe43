"""The docs, the examples and the wheel."""

import io
import os
import re
import runpy
import shlex
import shutil
import subprocess
import sys
import zipfile
from contextlib import chdir

import pytest
import typer

import sparqlmine
from sparqlmine.cli.main import application
from tests.support.graphs import CITIES, ROOT
from tests.support.in_process import run

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
DOCS = "\n".join(page.read_text("utf-8") for page in PAGES)


def commands(group):
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from ((f"{name} {inner}", one) for inner, one in commands(command))
        else:
            yield name, command


def test_every_command_flag_and_function_is_documented():
    for name, command in commands(typer.main.get_command(application())):
        assert f"sparqlmine {name}" in DOCS
        for flag in (
            option for p in command.params for option in p.opts if option.startswith("--")
        ):
            assert re.search(f"{flag}(?![a-z-])", DOCS), flag
    for name in sparqlmine.__all__:
        assert getattr(sparqlmine, name)
        assert name in DOCS or name == "__version__"


def test_every_flag_in_the_manual_exists():
    """The benchmark scripts have flags of their own, and `--nworkers` is Dask's."""
    known = {"--help", "--nworkers"}
    for _, command in commands(typer.main.get_command(application())):
        known.update(option for parameter in command.params for option in parameter.opts)
    for page in PAGES:
        if page.name != "benchmarks.md":
            named = set(re.findall(r"--[a-z][a-z-]*", page.read_text("utf-8")))
            assert named <= known, page.name


def test_the_readme_shows_what_explain_prints(tmp_path):
    run("semantify", CITIES, "-o", "predictions.ttl", cwd=tmp_path)
    printed = run("explain", "predictions.ttl", "Linz", cwd=tmp_path).stdout
    assert f"```text\n{printed.strip()}\n```" in DOCS


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text("utf-8"))
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_the_links_and_commands_of_a_page_work(page, tmp_path):
    """Blocks marked `sh` are run; those marked `console` need data that is not in the project."""
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    text = page.read_text("utf-8")
    assert text.startswith("# ")
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"
    for block in re.findall(r"```sh\n(.*?)```", text, re.DOTALL):
        for line in block.replace("\\\n", " ").splitlines():
            if line.startswith("sparqlmine "):
                run(*shlex.split(line, comments=True)[1:], cwd=tmp_path)
    for block in re.findall(r"```python\n(.*?)```", text, re.DOTALL):
        with chdir(tmp_path):
            exec(block, {"__name__": "__main__"})


@pytest.mark.parametrize("script", sorted((ROOT / "examples").glob("*.py")), ids=lambda s: s.name)
def test_an_example_script_runs(script, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", [str(script)])
    monkeypatch.setattr(sys, "stdin", io.StringIO("\n"))
    runpy.run_path(str(script), run_name="__main__")
    assert re.search("→|=>", capsys.readouterr().out)


def test_a_wheel_holds_everything_and_runs_from_another_folder(tmp_path):
    source, site = tmp_path / "source", tmp_path / "site"
    shutil.copytree(
        ROOT, source, ignore=shutil.ignore_patterns(".*", "build", "*.egg-info", "__pycache__")
    )
    build = [
        sys.executable,
        "-m",
        "build",
        "--wheel",
        "--no-isolation",
        "--outdir",
        tmp_path,
        source,
    ]
    subprocess.run(build, check=True, capture_output=True)
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(site)
    for folder, packed in (("sparqlmine", "."), ("queries", "queries"), ("ontology", "ontology")):
        for path in (ROOT / folder).rglob("*.*"):
            if "__pycache__" not in path.parts:
                assert (site / "sparqlmine" / packed / path.relative_to(ROOT / folder)).exists()
    # The SPARQL engine reads the packed queries, and has no kernels to compile in the new folder.
    options = {"engine": "sparql", "scorer": "max", "min_support": 3}
    code = "import sparqlmine as s, sparqlmine.queries as q;"
    code += f"print(q.__file__, len(s.semantify({str(CITIES)!r}, **{options})))"
    output = subprocess.check_output(
        [sys.executable, "-c", code], cwd=site, text=True, env=os.environ
    )
    assert output.split() == [
        str(site / "sparqlmine/queries/__init__.py"),
        str(len(sparqlmine.semantify(CITIES, **options))),
    ]
    assert not output.endswith(" 0\n")
