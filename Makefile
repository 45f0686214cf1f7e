PYTHON ?= python3
BIN := .venv/bin
LOWEST := .venv-lowest
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check
BENCHMARKS ?= $(patsubst tests/load/bench_%.py,%,$(wildcard tests/load/bench_*.py))
NATIVE := lab_agent/frameworks/native
RUNNER_SOURCES := $(wildcard $(NATIVE)/*.py $(NATIVE)/src/*.[ch] $(NATIVE)/src/*/*.[ch])
SERVER_TESTS := $(addprefix tests/benchmark/,accounts api curation faipep history jobs migrations pages results)
QUICK_TESTS := tests/test_source.py $(addprefix tests/ailab/,planning summaries) \
	$(addprefix tests/benchmark/,accounts api core curation faipep graphs history jobs parsers results) \
	$(addprefix tests/lab_agent/,config execution frameworks/inputs launch)
FUZZING := tests/benchmark/api/test_schema.py
IN_PARALLEL := -n 4 --dist loadfile --no-loadscope-reorder

.PHONY: demo runner test-quick test test-postgresql test-lowest lint docs bench pins

demo: .venv/.installed
	$(BIN)/ailab demo $(ARGS)

# Installing the package compiles the native runner, if its sources have changed.
runner: .venv/.installed

test-quick: .venv/.installed-test
	$(BIN)/pytest -n 2 --dist loadfile -m 'not service' $(QUICK_TESTS) $(addprefix --ignore ,$(FUZZING)) $(ARGS)

test: .venv/.installed-test
	$(BIN)/pytest $(IN_PARALLEL) $(ARGS)

# The server's own tests again, on a throwaway PostgreSQL.
test-postgresql: .venv/.installed-all
	$(BIN)/python -m tests.rig.postgres $(BIN)/pytest -n 2 --dist loadfile $(SERVER_TESTS) $(ARGS)

# The tests again, with the lowest version of each dependency that pyproject.toml allows.
test-lowest: $(LOWEST)/.installed
	$(LOWEST)/bin/pytest $(IN_PARALLEL) $(ARGS)

lint: .venv/.installed-all
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Writes the generated reference, and builds the manual into build/docs. A broken link fails it.
docs: .venv/.installed-all
	$(BIN)/python docs/generate.py
	$(BIN)/sphinx-build --quiet --fresh-env --fail-on-warning --nitpicky docs build/docs

bench: .venv/.installed-all
	@for name in $(BENCHMARKS); do echo "== $$name"; $(BIN)/python -m tests.load.bench_$$name || exit; done

# Writes the pinned sets anew from the ranges in pyproject.toml.
COMPILE := $(BIN)/uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate \
	--no-emit-package pip pyproject.toml
pins: $(BIN)/python
	$(PIP) uv
	$(COMPILE) -o requirements-dev.txt $(addprefix --extra ,test lint docs postgres s3 oidc litert caffe)
	$(COMPILE) -o requirements.txt -c requirements-dev.txt

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("ailab needs Python 3.11 or newer. Try: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml requirements.txt $(RUNNER_SOURCES) | $(BIN)/python
	$(PIP) -c requirements.txt -e .
	$(BIN)/python -m compileall -q ailab benchmark lab_agent
	touch $@

.venv/.installed-test: .venv/.installed requirements-dev.txt
	$(PIP) -c requirements-dev.txt -e '.[test]'
	touch $@

.venv/.installed-all: .venv/.installed-test
	$(PIP) -c requirements-dev.txt -e '.[lint,docs,postgres,s3,oidc,litert,caffe]'
	touch $@

$(LOWEST)/.installed: pyproject.toml
	$(PYTHON) -m venv --clear $(LOWEST)
	$(LOWEST)/bin/python -m pip install --quiet --disable-pip-version-check uv
	$(LOWEST)/bin/uv pip install --quiet --python $(LOWEST)/bin/python --resolution lowest-direct \
		--editable '.[test,postgres,s3,oidc,litert,caffe]'
	touch $@
