PYTHON ?= python3
BIN = .venv/bin

.PHONY: demo test lint types docs benchmarks

demo: .venv/base
	$(BIN)/python examples/demo.py out/demo

test: .venv/dev
	$(BIN)/pytest -q -n 2

lint: .venv/dev types
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .

types: .venv/dev
	.ci/types $(BIN)/mypy

docs: .venv/dev
	$(BIN)/mkdocs build --strict --quiet

benchmarks: .venv/dev
	$(BIN)/python -m benchmarks

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/base: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet -e .
	touch $@

.venv/dev: pyproject.toml .ci/constraints.txt | $(BIN)/python
	$(BIN)/pip install --quiet -c .ci/constraints.txt -e '.[all,dev]'
	touch $@ .venv/base
