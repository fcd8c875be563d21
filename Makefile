PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint bench install stack

demo: install  ## The bot on a local page, with no Slack and no DataHub
	$(BIN)/mycelium demo $(ARGS)

test: install
	$(BIN)/pytest -q -n auto $(ARGS)

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: install  ## Rewrites docs/performance.md
	$(BIN)/python -m bench $(ARGS)

install: .venv/.installed

stack: .venv/stack/.installed  ## dbt and DataHub's connectors, for tests/stack

.venv/stack/.installed: requirements-stack.txt | .venv/.installed
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python .venv/stack
	$(BIN)/uv pip install --quiet --compile-bytecode --python .venv/stack/bin/python -r $<
	touch $@

.venv/.installed: pyproject.toml requirements-dev.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Mycelium needs Python 3.11 or later: make PYTHON=python3.11")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check uv
	$(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python -c requirements-dev.txt -e '.[dbt,dev,mcp,postgres]'
	touch $@
