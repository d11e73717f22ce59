# Each target sets up what it needs in .venv. It takes Python 3.11 or later.
PYTHON ?= python3
BIN := .venv/bin
# Some pinned versions have no wheels for older or Intel Macs.
PINS := $(if $(filter Darwin,$(shell uname -s)),,--constraint constraints.txt)
DATASETS := ecoli dermatology diabetes hepatitis ionosphere iris sonar wine
# .gitignore says which of their files are committed. The other data sets' runs repeat `paper`.
COMMITTED := paper paper-random ecoli searched tuned oracle controls later-graphs beyond literal sensitivity
EXPERIMENTS := $(COMMITTED) $(filter-out $(COMMITTED),$(DATASETS))

.PHONY: all-figures $(EXPERIMENTS) test test-models lint verify bench bench-large bench-headline bench-accuracy
# Runs side by side would spoil each other's timings.
.NOTPARALLEL:

all-figures: $(EXPERIMENTS)

sensitivity: JOBS := 2
$(EXPERIMENTS): .venv/with-core
	$(BIN)/llgc-repro run configs/$@.yaml --fresh --jobs $(or $(JOBS),1)

# GraphLearning, an oracle, is built from source. If that fails, its tests are skipped.
test: .venv/with-test
	@$(MAKE) --silent .venv/with-graphlearning 2>/dev/null || echo "GraphLearning could not be built."
	$(BIN)/pytest -n 2 --dist loadfile

# These need PyTorch, and download two models of 90 MB.
test-models: .venv/with-test-models
	$(BIN)/pytest -m models

lint: .venv/with-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

verify: .venv/with-core
	$(BIN)/llgc-repro verify --jobs 2 $(addprefix results/,$(COMMITTED))

bench: .venv/with-bench
	$(BIN)/python benchmarks/speed.py

bench-large: .venv/with-bench
	$(BIN)/python benchmarks/speed.py --large

bench-headline: .venv/with-bench
	$(BIN)/python benchmarks/accuracy_textbook.py

bench-accuracy: .venv/with-bench
	$(BIN)/python benchmarks/accuracy_public.py paper chapelle

.venv/with-core: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet $(PINS) --editable .
	touch $@

.venv/with-%: .venv/with-core
	$(BIN)/pip install --quiet $(PINS) --editable '.[$*]'
	touch $@
