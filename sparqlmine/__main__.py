"""`python -m sparqlmine`."""

from sparqlmine.cli.main import run

run()
