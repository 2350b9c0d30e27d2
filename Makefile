# `make report` and `make test` need only Python 3.11 or later and make, and no root.
PYTHON ?= python3
SCALE ?= quick
BIN := .venv/bin

.PHONY: report report-all lab test test-browser lint

report: .venv/.runtime
	$(BIN)/python -m labkit reproduce parallel_gc recompilation serialized_core interning --scale $(SCALE)

report-all: .venv/.runtime
	$(BIN)/python -m labkit reproduce --scale $(SCALE)

lab: .venv/.runtime
	$(BIN)/python -m labkit lab

test: .venv/.development
	$(BIN)/python -m pytest

test-browser: .venv/.development
	$(BIN)/python -m pytest -m browser tests/browser

lint: .venv/.development
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/python -m mypy
	$(BIN)/lint-imports --no-logo

.venv/.runtime: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "labkit needs Python 3.11 or later. Name one: make PYTHON=python3.11")'
	@echo "Setting up .venv (about 1 GB, and a minute or two)"
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable .
	@touch $@

.venv/.development: .venv/.runtime
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[dev]'
	@touch $@
