PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.installed

# Given on the command line, these reach the shell as variables, so a path stays plain text.
override DATASET := $(value DATASET)
export DATASET
ON_DATASET := $(if $(DATASET),--dataset "$$DATASET")

.PHONY: book test lab record refresh bench

## Execute the chapters and render the book: make book [DATASET=…] [CHAPTERS="…"]
book: $(READY)
	$(BIN)/soundscene run $(CHAPTERS) $(ON_DATASET)

## Lint, check types, run the tests, and check every notebook's stored outputs
test: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/pytest -q -n auto
	$(BIN)/pytest -q -n auto --dist loadscope --nbval --nbval-current-env --nbval-sanitize-with tests/nbval.cfg book

## Open a copy of the notebooks in JupyterLab
lab: .venv/.installed-lab
	$(BIN)/soundscene lab

## Run the experiments on a dataset and keep their results in book/results: make record DATASET=…
record: $(READY)
	$(BIN)/python tools/record.py $(CHAPTERS) $(ON_DATASET) $(OPTIONS)

## Renew the notebooks' stored outputs: make refresh [CHAPTERS="…"]
refresh: $(READY)
	$(BIN)/python tools/refresh.py $(CHAPTERS)

## Time the package against its peers: make bench [DATASET=…] [BENCHMARKS="…"]
bench: .venv/.installed-bench
	$(BIN)/python -m benchmarks $(BENCHMARKS) $(ON_DATASET)

$(READY): requirements.txt pyproject.toml
	@test -x $(BIN)/pip || $(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 15))' \
		|| { echo "soundscene needs Python 3.15. Name it with: make PYTHON=python3.15 …" >&2; exit 1; }
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -r requirements.txt -e .
	touch $@

.venv/.installed-%: $(READY)
	$(BIN)/pip install --quiet -c requirements.txt -e ".[$*]"
	touch $@
