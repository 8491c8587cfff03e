# Each target first installs what it needs. `make run ARGS=--demo` passes arguments on.
PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test lint bundle check-bundle benchmark prices translations

run: .venv/.app
	$(BIN)/okami $(ARGS)

test: .venv/.dev
	$(MAKE) -j3 lint .agents/.installed .agents/hermes/.installed
	$(BIN)/pytest -n 3 --dist worksteal $(ARGS)

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# In an environment of its own, so that no development package can slip in.
bundle:
	sh tools/system_packages.sh app $(PYTHON)
	test -x build/venv/bin/pip || $(PYTHON) -m venv build/venv
	build/venv/bin/pip install --quiet '.[slack,bundle]'
	build/venv/bin/python packaging/build.py

# The tests that start whole processes, on the bundle and on the wheel that it was made from.
WHOLE := tests/test_installed.py tests/history/test_corpus.py tests/window/test_desktop.py \
	tests/api/test_documented.py tests/cli/test_backup.py tests/ssh/test_registry.py \
	tests/teams/test_end_to_end.py
check-bundle: bundle .agents/.installed
	test $$(du -sb dist/okami | cut -f1) -lt 200000000
	for okami in dist/okami/okami build/venv/bin/okami; do \
		OKAMI_UNDER_TEST=$(CURDIR)/$$okami $(BIN)/pytest -n 2 $(WHOLE) || exit; \
	done

benchmark: .venv/.dev .agents/.installed
	$(BIN)/python -m benchmarks $(ARGS)

prices: .venv/.dev
	$(BIN)/python tools/update_prices.py

translations: .venv/.dev
	$(BIN)/python tools/update_translations.py

.venv/.app: pyproject.toml tools/system_packages.sh
	sh tools/system_packages.sh app $(PYTHON)
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/.dev: .venv/.app
	sh tools/system_packages.sh test $(PYTHON)
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@

# The real agent CLIs need Node 20. Where the system's is older, they get one of their own.
.agents/.installed: tools/agents/package.json | .venv/.dev
	mkdir -p .agents
	cp $< .agents/
	npm install --prefix .agents --no-audit --no-fund --no-package-lock \
		$$(node -p "parseInt(process.versions.node) < 20 ? 'node@22' : ''")
	touch $@

# Hermes pins its dependencies, so it gets an environment of its own. It needs Python 3.11 to 3.13.
.agents/hermes/.installed: tools/agents/requirements.txt | .venv/.dev
	$(PYTHON) -m venv .agents/hermes
	.agents/hermes/bin/pip install --quiet --requirement $<
	touch $@
