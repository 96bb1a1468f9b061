PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/pip install --quiet --constraint constraints.txt

.PHONY: demo test lint test-environment

demo: .venv/installed
	@$(BIN)/hf-offensive predict --explain \
		"Thanks, that fixed it!" \
		"I am a proud gay man." \
		"This album is fucking great." \
		"Shut up, you pathetic 1d10t." \
		"My boss called me a stupid cow. Who do I tell?" \
		"Du bist ein dummes Arschloch."

test: test-environment
	$(BIN)/pytest

lint: test-environment
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

test-environment: .venv/installed-for-tests

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/installed: setup.py constraints.txt | $(BIN)/pip
	$(PIP) --editable .
	@touch $@

.venv/installed-for-tests: setup.py constraints.txt | $(BIN)/pip
	$(PIP) --editable ".[test]"
	@touch $@ .venv/installed
