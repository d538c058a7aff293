PYTHON ?= python3
BIN := .venv/bin
CORES ?= all
export PATH := $(CURDIR)/$(BIN):$(PATH)

.PHONY: install demo test lint bench

install: .venv/installed

# uv lives in the environment that it fills, so nothing is installed outside this folder.
.venv/installed: pyproject.toml uv.lock
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check uv==0.14.0
	$(BIN)/uv sync --locked --inexact --compile-bytecode --python $(BIN)/python
	touch $@

demo: install
	$(BIN)/snakemake --cores $(CORES) --quiet rules
	@echo "The report is results-demo/report.html"

test: install
	$(BIN)/pytest --numprocesses 2 --dist loadfile

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/snakefmt --check Snakefile rules
	$(BIN)/mypy

# Takes about five hours, and also needs R; see docs/performance.md. `make bench BENCH=forest` runs a part.
BENCH ?= forest survival selection svm_search ingest planning interfaces hotspots scaling ray_cost whole_study
bench: install
	$(BIN)/uv sync --locked --inexact --group bench --python $(BIN)/python
	for name in $(BENCH); do $(BIN)/python benchmarks/$$name.py || exit; done
