PYTHON ?= python3
MACHINE ?= lpbf
BIN = .venv/bin

.PHONY: demo test lint pins

demo: .venv/.run
	$(BIN)/dialin demo $(MACHINE)

# The kernels are compiled first, or each test process would do it for itself.
test: .venv/.test
	$(BIN)/python -c "from dialin.models import warm_up; warm_up()"
	$(BIN)/pytest -n auto --maxprocesses 4 --dist worksteal

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# Pins whatever is newest today.
pins:
	$(PYTHON) -m venv --clear build/pins
	build/pins/bin/pip install --quiet ".[dev]"
	build/pins/bin/pip freeze --exclude dialin > requirements.txt

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/.run: pyproject.toml requirements.txt | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --constraint requirements.txt --editable .
	touch $@

.venv/.test .venv/.dev: .venv/.%: pyproject.toml requirements.txt | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --constraint requirements.txt --editable ".[$*]"
	touch $@ .venv/.run
