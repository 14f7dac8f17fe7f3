PYTHON ?= python3
PROFILE ?= demo
PORT ?= 5000
BIN := .venv/bin
BENCHES ?= clean network locator training intake graph

# Folders reach the shell as variables, and unexpanded, so that any name works.
FOLDERS := PORTRAITS ENVIRONMENTS BACKGROUNDS CAPTURES
$(foreach name,$(FOLDERS),$(eval override $(name) := $$(value $(name))))
export PROFILE $(FOLDERS)

.PHONY: setup repro dvc test ui bench release deps lock
setup: .venv/.installed
	@test -e .git || $(BIN)/dvc config --local core.no_scm true

.venv/.installed: requirements.lock pyproject.toml
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Python 3.11 or later is needed: make PYTHON=python3.11")'
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --no-deps -r requirements.lock
	$(BIN)/python -m pip install --quiet --no-deps --no-build-isolation -e .
	touch $@

repro: setup
	@exec $(BIN)/python -m pipeline.repro "$$PROFILE" --portraits="$$PORTRAITS" --environments="$$ENVIRONMENTS" \
		--backgrounds="$$BACKGROUNDS" --captures="$$CAPTURES" $(ARGS)

dvc: setup
	@exec $(BIN)/python -m pipeline.repro "$$PROFILE" --dvc $(ARGS)

test: setup
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/python -m mypy
	$(BIN)/python -m pytest $(ARGS)

ui: setup
	@exec $(BIN)/python -m pipeline.ui --port $(PORT)

bench: setup
	@set -e; for name in $(BENCHES); do $(BIN)/python -m bench.$$name; echo; done

release: setup
	$(BIN)/python -m pipeline release open

deps: setup
	$(BIN)/python -m pipeline.deps

lock:
	$(BIN)/uv pip compile --system-certs -q --universal --python-version 3.11 pyproject.toml --all-extras \
		--group pipeline --group dev --no-header --no-annotate -o requirements.lock
