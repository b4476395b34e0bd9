PYTHON ?= python3
BIN := .venv/bin
# On Linux, a plain install of torch brings several GB of CUDA libraries. See docs/install.md for the CPU build.
TORCH ?= torch==2.13.0

.PHONY: install run test lint model bench bundle

install: .venv/.everything

run: .venv/.base
	$(BIN)/hive-judge serve

# Three workers fill two cores, since many tests wait on servers.
test: lint
	$(BIN)/pytest -n 3 --dist worksteal -q

lint: .venv/.everything
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --num-workers 2
	$(BIN)/lint-imports

# The settings keep glibc from handing memory back to the system after every step.
model: .venv/.everything
	MALLOC_MMAP_THRESHOLD_=2000000000 MALLOC_TRIM_THRESHOLD_=4000000000 $(BIN)/python -m judge_training.fit.shipped
	rm -r build/model

# Needs quiet cores. The first run downloads ModernBERT-base, and exports it to build/bench.
bench: .venv/.bench
	$(BIN)/python -m benchmarks.peers
	$(BIN)/python -m benchmarks.peers.overload

# Wheels for a machine with no network: make bundle EXTRAS=train,mcp
bundle: | $(BIN)/python
	$(BIN)/pip wheel -q --wheel-dir dist/bundle $(if $(findstring train,$(EXTRAS)),"$(TORCH)") ".$(if $(EXTRAS),[$(EXTRAS)])"

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.base: pyproject.toml | $(BIN)/python
	$(BIN)/pip install -q -e .
	touch $@

.venv/.everything: pyproject.toml | $(BIN)/python
	$(BIN)/pip install -q "$(TORCH)" -e ".[train,mcp,langchain,openai-agents,pydantic-ai,ray,dev]"
	touch $@ .venv/.base

.venv/.bench: .venv/.everything
	$(BIN)/pip install -q "$(TORCH)" -e ".[bench]"
	touch $@
