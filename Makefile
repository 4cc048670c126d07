PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check
LOCK := uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate pyproject.toml

.PHONY: demo install install-dev test lint kafka faults soak bench accuracy schemas lock

demo: install
	$(BIN)/upwell stories --source demo

install: .venv/runtime.installed
install-dev: .venv/dev.installed

# Tests on Kafka mostly wait, so three files run at once. The demo first compiles the loops that they all need.
test: install-dev
	$(BIN)/upwell detect --source demo > /dev/null
	$(BIN)/pytest --numprocesses 3 --dist loadfile --no-loadscope-reorder

lint: install-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

kafka: install
	$(BIN)/python -m tests.support.broker

faults: install-dev
	$(BIN)/python -m tests.kafka.faults

soak: install-dev
	$(BIN)/python -m tests.kafka.soak $(DATA)

bench: install-dev
	$(BIN)/python -m benchmarks.speed $(SUITES) $(addprefix --data ,$(or $(DATA),$(error name the posts: make bench DATA=PATH)))

accuracy: install-dev
	$(BIN)/python -m benchmarks.accuracy_stories --data $(DATA) --judge $(ALERTS_JUDGE)
	$(BIN)/python -m benchmarks.accuracy --data $(DATA) --judge $(JUDGE)

schemas: install
	$(BIN)/python -m upwell.schemas docs/schemas

lock:
	$(LOCK) -o requirements/runtime.txt
	$(LOCK) -o requirements/image.txt --all-extras --constraint requirements/runtime.txt
	$(LOCK) -o requirements/dev.txt --extra alerts --extra msk --group test --group bench --constraint requirements/image.txt

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/%.installed: requirements/%.txt pyproject.toml | $(BIN)/python
	$(PIP) --requirement $<
	$(PIP) --no-deps --editable .
	$(BIN)/python -m compileall -q shared services
	touch $@
