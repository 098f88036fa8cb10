PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/pip install --quiet --constraint constraints.txt

.PHONY: run test lint check-clients check-install

run: .venv/core
	$(BIN)/stscnngru score --input docs/examples/pairs.csv

test: .venv/all
	$(BIN)/pytest --numprocesses 2 --dist loadfile

lint: .venv/all
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-cache --no-logo
	$(BIN)/mypy

# The Hub clients under transformers 5, then under 4.57 in an environment that lacks this package.
check-clients: .venv/all
	$(BIN)/pytest tests/hub/test_clients.py
	$(PYTHON) -m venv .venv-transformers4
	.venv-transformers4/bin/pip install --quiet "$$(grep ^torch== constraints.txt)" "transformers==4.57.*" sentence-transformers
	STS_CLIENT_PYTHON=$(CURDIR)/.venv-transformers4/bin/python $(BIN)/pytest tests/hub/test_clients.py -k every_client

check-install:
	PYTHON=$(PYTHON) bash .ci/check-install

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/core: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) --editable .
	touch $@

.venv/all: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) --editable '.[all]'
	touch $@ .venv/core
