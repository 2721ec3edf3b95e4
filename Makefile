PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint benchmark

demo: .venv/product
	$(BIN)/eigenlens explore --example wine

test: .venv/dev
	$(BIN)/python -m pytest -n auto

lint: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

benchmark: .venv/benchmark
	$(BIN)/python -m benchmarks

# Each of these files marks a set of packages as installed.
.venv/product: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --upgrade "pip>=25.1"
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/dev .venv/benchmark: .venv/product
	$(BIN)/python -m pip install --quiet --editable ".[dask]" --group $(@F)
	touch $@
