# Needs only Python 3.11+ and make. Everything else comes from uv.lock, through a private uv.
PYTHON ?= python3
UV_VENV := .ci/.venv
UV := $(UV_VENV)/bin/uv
RUN := $(UV) run --frozen
export UV_PYTHON_DOWNLOADS := never

# Tests that share an expensive server form a group, so that only one worker starts it.
PYTEST := pytest -n 2 --dist loadgroup

.PHONY: help demo test test-all lint docs benchmark

help: ## List these commands
	@sed -n 's/^\([a-z-]*\):.*## /make \1: /p' Makefile

demo: $(UV) ## Watch the built-in bot pass, drift, page and recover
	$(RUN) --no-dev botcanary demo $(ARGS)

ifeq ($(CI),true)
test: test-all
else
test: $(UV) ## Run the quick tests; with CI=true, all of them, and a skip fails
	$(RUN) $(PYTEST) -m "not slow" $(ARGS)
endif

test-all: $(UV) ## Run the slow tests too; .ci/install brings the outside programs
	$(RUN) --group real $(PYTEST) --durations 15 $(ARGS)

lint: $(UV) ## Check the lock file, style, types and layers
	$(UV) lock --check
	$(RUN) ruff check
	$(RUN) ruff format --check
	$(RUN) mypy
	$(RUN) lint-imports

docs: $(UV) ## Write the generated schemas, reference pages and dashboard again
	$(RUN) --group real python -m tests.docs.generate
	$(RUN) --group real python -m deploy.grafana.dashboard

benchmark: $(UV) ## Measure speed and detection
	$(RUN) python -m tests.benchmarks $(ARGS)

$(UV):
	$(PYTHON) -m venv $(UV_VENV)
	$(UV_VENV)/bin/python -m pip install --quiet --disable-pip-version-check 'uv>=0.14,<0.15'
