PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/pip install --quiet --no-compile --constraint constraints.txt

UV := .venv/uv/bin/uv
LOWEST := .venv-lowest/bin/python
WHEELS := --only-binary :all: --no-binary docopt  # pure Python, and published as source only

# Bytecode is left to the first import, which must then be allowed to keep it.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run loops test lint check-clients check-install check-lowest check-wheels

run: .venv/core
	$(BIN)/stscnngru score --input docs/examples/pairs.csv

# Does nothing unless their source has changed.
loops: .venv/all
	$(BIN)/python -m modeling_stscnngru.engines.compiled.build --native

test: loops
	$(BIN)/pytest --numprocesses 2 --dist loadfile

lint: .venv/all
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-cache --no-logo
	$(BIN)/mypy

# The Hub clients under older transformers: 4.51 is what Inference Endpoints run.
check-clients: check-clients-4.51 check-clients-4.57

check-clients-%: loops
	$(BIN)/pip install --quiet --no-compile --no-deps --upgrade --target .venv/clients-$* -r .ci/clients-$*.txt
	STS_CLIENT_PATH=$(CURDIR)/.venv/clients-$* $(BIN)/pytest tests/hub/test_clients.py -k every_client

# The tests under the lowest version of each dependency that pyproject.toml allows. Gradio and the benchmarks' peers
# would force higher ones, so they are left out, with the tests that need them.
check-lowest: $(UV)
	$(UV) venv --quiet --clear --python $(PYTHON) .venv-lowest
	$(UV) pip install --quiet --python $(LOWEST) --resolution lowest-direct $(WHEELS) \
		-r pyproject.toml --extra api --extra cluster --extra train --extra translate
	$(UV) pip install --quiet --python $(LOWEST) --editable . hypothesis openai polars psutil pytest
	$(LOWEST) -m pytest $(or $(TESTS),tests --ignore tests/serving/page --ignore tests/hub --ignore tests/test_manual.py)

# The pinned versions install without a compiler on other systems. The test extra does not: on Linux for ARM, mteb needs one.
check-wheels: $(UV)
	for platform in aarch64-apple-darwin x86_64-pc-windows-msvc aarch64-manylinux_2_28 x86_64-manylinux_2_28; do \
		MACOSX_DEPLOYMENT_TARGET=13.0 $(UV) pip compile --quiet pyproject.toml --constraint constraints.txt \
			--extra train --extra translate --extra serve --extra cluster --extra benchmark \
			$(WHEELS) --python-version 3.11.5 --python-platform $$platform >/dev/null || exit; \
		echo "$$platform: resolved"; \
	done

check-install:
	PYTHON=$(PYTHON) bash .ci/check-install

$(BIN)/pip:
	$(PYTHON) -m venv .venv

$(UV): | $(BIN)/pip
	$(BIN)/pip install --quiet --target .venv/uv uv

.venv/core: pyproject.toml setup.py constraints.txt | $(BIN)/pip
	$(INSTALL) --editable .
	touch $@

.venv/all: pyproject.toml setup.py constraints.txt | $(BIN)/pip
	$(INSTALL) --editable '.[all]'
	touch $@ .venv/core
