# `make report` and `make test-quick` need only Python 3.11 or later, make and git, and no root.
# `make test` also needs Debian's apt-get and gcc, to unpack Debian's GHC and link with it.
PYTHON ?= python3
SCALE ?= quick
BIN := .venv/bin
# A notebook's cells must stay in one worker. conftest.py puts the files in order.
WORKERS := --numprocesses 2 --dist loadfile --no-loadscope-reorder

.PHONY: bytecode report report-all lab test test-quick test-browser test-wheel lint notebooks recorded reference

report:
	@echo "This takes about 15 minutes on two cores, and resumes if it is stopped."
	@$(MAKE) --no-print-directory .venv/.runtime
	$(BIN)/python -m labkit reproduce parallel_gc recompilation serialized_core interning --scale $(SCALE)

report-all: .venv/.runtime
	$(BIN)/python -m labkit reproduce --scale $(SCALE)

lab: .venv/.runtime
	$(BIN)/python -m labkit lab

test: bytecode
	$(BIN)/python -m pytest $(WORKERS)

test-quick: bytecode
	$(BIN)/python -m pytest $(WORKERS) -m quick tests

# The tests start labkit hundreds of times. Under PYTHONDONTWRITEBYTECODE, each start would compile it.
bytecode: .venv/.development
	@$(BIN)/python -m compileall -q labkit

test-browser: .venv/.development
	$(BIN)/python -m pytest -m browser tests/browser

test-wheel:
	PYTHON=$(PYTHON) scripts/check_wheel.sh

lint: .venv/.development
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/python -m mypy
	$(BIN)/lint-imports --no-logo
	$(BIN)/python scripts/check_circles.py labkit

notebooks: .venv/.runtime
	$(BIN)/python scripts/write_parameter_cells.py

recorded: .venv/.runtime
	$(BIN)/python scripts/write_recorded_summaries.py

reference: .venv/.runtime
	$(BIN)/python scripts/write_python_reference.py

.venv/.runtime: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "labkit needs Python 3.11 or later. Name one: make PYTHON=python3.11")'
	@echo "Setting up .venv (about 1 GB, and a minute or two)"
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable .
	@touch $@

.venv/.development: .venv/.runtime
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[dev]'
	@touch $@
