PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt --editable

.PHONY: demo test check

demo: .venv/.demo
	@$(BIN)/voxtrace demo
	@printf '\nTo have that command in your shell, first run: . $(BIN)/activate\n'

test: .venv/.dev
	$(BIN)/python -m pytest -n 2

check: .venv/.dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

# The demo suggests --report, so that extra comes with it.
.venv/.demo: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) '.[report]'
	@touch $@

.venv/.dev: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) '.[dev]'
	@touch $@ .venv/.demo

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("voxtrace needs Python 3.11 or newer, as in: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv
