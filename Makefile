PYTHON_VERSION := $(shell cat .python-version)
PYTHON ?= python$(PYTHON_VERSION)
BIN := .venv/bin
BENCHES ?= clean network locator training intake graph tick serve web window

# Operating commands act on `captures`, a release on `open`, and the rest on `demo`.
OPERATING := schedule worker retrain serve status promote rollback rebuild erase
PROFILE ?= $(if $(filter $(OPERATING),$(MAKECMDGOALS)),captures,$(if $(filter release,$(MAKECMDGOALS)),open,demo))

# Folders and names reach the shell as variables, and unexpanded, so that any name works.
TEXTS := PORTRAITS ENVIRONMENTS BACKGROUNDS CAPTURES TRANSMISSIONS REFLECTIONS PAIRS STUDY PERSON VERSION
$(foreach name,$(TEXTS),$(eval override $(name) := $$(value $(name))))
export PROFILE $(TEXTS)
FOLDERS := --portraits="$$PORTRAITS" --environments="$$ENVIRONMENTS" --backgrounds="$$BACKGROUNDS" --captures="$$CAPTURES"
FOLDERS += --transmissions="$$TRANSMISSIONS" --reflections="$$REFLECTIONS" --pairs="$$PAIRS"
PORT_OPTION := $(if $(PORT),--port $(PORT))

.PHONY: setup repro dvc test ui bench drill release deps lock $(OPERATING)
setup: .venv/.installed
	@test -e .git || $(BIN)/dvc config --local core.no_scm true

.venv/.installed: .python-version requirements.lock pyproject.toml
	@$(PYTHON) -V | grep -qF ' $(PYTHON_VERSION).' || { echo 'Python $(PYTHON_VERSION) is needed: make PYTHON=/path/to/it' >&2; exit 1; }
	test -x $(BIN)/python$(PYTHON_VERSION) || { rm -rf .venv && $(PYTHON) -m venv .venv; }
	$(BIN)/python -m pip install --quiet --no-deps -r requirements.lock
	$(BIN)/python -m pip install --quiet --no-deps --no-build-isolation -e .
	touch $@

repro: setup
	@exec $(BIN)/python -m pipeline.repro "$$PROFILE" $(FOLDERS) $(ARGS)

dvc: setup
	@exec $(BIN)/python -m pipeline.repro "$$PROFILE" --dvc $(ARGS)

test: setup
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/python -m mypy
	OMP_NUM_THREADS=1 $(BIN)/python -m pytest --numprocesses=2 --dist=loadfile --no-loadscope-reorder $(ARGS)

ui: setup
	@exec $(BIN)/python -m pipeline.ui $(PORT_OPTION)

schedule: setup
	@exec $(BIN)/python -m flows "$$PROFILE" schedule $(FOLDERS) $(PORT_OPTION)

retrain rebuild: setup
	@exec $(BIN)/python -m flows "$$PROFILE" $@ $(FOLDERS) $(if $(VERSION),--version="$$VERSION")

worker status rollback: setup
	@exec $(BIN)/python -m flows "$$PROFILE" $@

promote: setup
	@exec $(BIN)/python -m flows "$$PROFILE" promote --version="$$VERSION"

erase: setup
	@exec $(BIN)/python -m flows "$$PROFILE" erase --person="$$PERSON" $(if $(filter yes,$(CONFIRM)),--yes)

serve: setup
	@exec $(BIN)/python -m flows.serve --profile "$$PROFILE" $(PORT_OPTION)

drill: setup
	@exec $(BIN)/python -m drill $(ARGS)

bench: setup
	@set -e; for name in $(BENCHES); do $(BIN)/python -m bench.$$name; echo; done

release: setup
	$(BIN)/python -m pipeline release "$$PROFILE"

deps: setup
	$(BIN)/python -m pipeline.deps

lock:
	$(BIN)/uv pip compile --system-certs -q --universal --python-version $(PYTHON_VERSION) pyproject.toml --all-extras \
		--group pipeline --group dev --no-header --no-annotate -o requirements.lock
