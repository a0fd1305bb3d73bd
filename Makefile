PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt

.PHONY: demo test lint benchmarks figures

demo: .venv/.installed
	$(BIN)/tradeoff select examples/concrete.csv --target compressive_strength

test: .venv/.installed-dev
	$(BIN)/pytest -q -n auto

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmarks: .venv/.installed-benchmarks
	$(BIN)/python -m benchmarks $(ARGS)

figures: .venv/.installed
	for name in degrees overfitting regularization flexibility; do \
	  $(BIN)/tradeoff simulate --preset $$name --plot docs/figures/$$name.png > /dev/null || exit; \
	done

.venv/.installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(INSTALL) -e .
	touch $@

.venv/.installed-%: .venv/.installed
	$(INSTALL) -e ".[$*]"
	touch $@
