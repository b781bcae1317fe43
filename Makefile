PYTHON ?= python3
BIN := .venv/bin
DEMO := build/demo

.PHONY: demo test lint

demo: .venv/installed
	rm -rf $(DEMO) && mkdir -p $(DEMO)
	$(BIN)/sparqlmine load examples/cities.ttl --store $(DEMO)/store
	$(BIN)/sparqlmine semantify $(DEMO)/store --engine sparql --write-back \
	    --save-rules $(DEMO)/rules.ttl -o $(DEMO)/predictions.ttl
	$(BIN)/sparqlmine verify $(DEMO)/rules.ttl $(DEMO)/store
	$(BIN)/sparqlmine explain $(DEMO)/predictions.ttl Linz

test: .venv/installed-dev
	$(BIN)/pytest

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/installed-dev: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	touch .venv/installed $@
