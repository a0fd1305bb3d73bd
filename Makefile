PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt

.PHONY: demo test test-oldest lint benchmarks figures

demo: .venv/.installed
	$(BIN)/tradeoff select examples/concrete.csv --target compressive_strength

test: .venv/.installed-dev
	$(BIN)/python -m compileall -q src  # many tests start a process, which may not write bytecode
	$(BIN)/pytest -q -n auto --dist worksteal

test-oldest:
	$(PYTHON) -m venv .venv-oldest
	sed -n 's/^  "\([a-z0-9-]*\)>=\(.*\)",$$/\1==\2/p' pyproject.toml > .venv-oldest/oldest.txt
	.venv-oldest/bin/python -m pip install --quiet -c .venv-oldest/oldest.txt -e ".[dev]"
	.venv-oldest/bin/pytest -q -n auto

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest -q tests/test_imports.py

benchmarks: .venv/.installed-benchmarks
	$(BIN)/python -m benchmarks $(ARGS)

figures: .venv/.installed-dev
	$(BIN)/python docs/figures/lecture.py
	$(BIN)/python docs/figures/two_minima.py
	$(BIN)/python docs/figures/concrete.py
	$(BIN)/python docs/figures/assay.py
	$(BIN)/python docs/figures/decisions.py
	$(BIN)/python docs/figures/report.py

.venv/.installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(INSTALL) -e .
	touch $@

.venv/.installed-%: .venv/.installed
	$(INSTALL) -e ".[$*]"
	touch $@
