PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo install test bench

demo: install
	$(BIN)/yanswers run demo
	$(BIN)/yanswers route --title "Which hops suit an IPA?"
	@echo
	@echo "To open the desk, run $(BIN)/yanswers serve and go to http://127.0.0.1:8000"

install: .venv/installed

.venv/installed: pyproject.toml
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/installed-dev: .venv/installed
	$(BIN)/python -m pip install --quiet --editable ".[dev,celery,embeddings]"
	touch $@

test: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/pytest --numprocesses 2 --dist loadscope

bench: .venv/installed-dev
	$(BIN)/python -m benchmarks $(ARGS)
