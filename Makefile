PYTHON ?= python3
BIN := .venv/bin
NODE_BIN := .venv/node_modules/.bin

.PHONY: demo test lint benchmark

demo: .venv/product
	$(BIN)/eigenlens explore --example wine

test: .venv/dev
	$(BIN)/python -m pytest -n auto

lint: .venv/dev .venv/node
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(NODE_BIN)/biome ci --error-on-warnings
	$(NODE_BIN)/tsc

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

# Node.js only checks the page's modules. They ship as they are written.
.venv/node: .venv/product Makefile
	npm install --prefix .venv --no-save --no-package-lock --silent @biomejs/biome@2.6.12 typescript@7.1.2
	touch $@
