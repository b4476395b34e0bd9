PYTHON ?= python3
BIN := .venv/bin
# On Linux, a plain install of torch brings several GB of CUDA libraries. See docs/install.md for the CPU build.
TORCH ?= torch==2.13.0

.PHONY: install run test lint model

install: .venv/.everything

run: .venv/.base
	$(BIN)/hive-judge serve

test: lint
	$(BIN)/pytest -n 2 -q

lint: .venv/.everything
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.base: pyproject.toml | $(BIN)/python
	$(BIN)/pip install -q -e .
	touch $@

.venv/.everything: pyproject.toml | $(BIN)/python
	$(BIN)/pip install -q "$(TORCH)" -e ".[train,mcp,langchain,openai-agents,pydantic-ai,dev]"
	touch $@ .venv/.base
