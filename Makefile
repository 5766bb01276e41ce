PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo start test install lint gpu-report

demo: install
	@exec $(BIN)/adaicl demo

# make start FILE=texts.xlsx ARGS="--labels yes,no". The shell gets the name as a variable, so
# that it may hold any character.
unexport FILE
start: export START_FILE := $(value FILE)
start: install
	@exec $(BIN)/adaicl start $(ARGS) $${START_FILE:+-- "$$START_FILE"}

# One thread a model: several run at once, and their idle threads would spin.
test: install
	OMP_NUM_THREADS=1 PYTHONPATH="$(CURDIR)/tests/startup" $(BIN)/pytest --numprocesses 2

gpu-report: install
	@$(BIN)/python -m benchmarks.gpu_report

install: .venv/installed

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

.venv/installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or newer is needed: make PYTHON=python3.12")'
	@echo "Installing into .venv; the first time takes a few minutes."
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[dev]"
	@touch $@
