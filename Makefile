# Each target sets up .venv by itself. ARGS goes to the command: make train ARGS="--minutes 30"
PYTHON ?= python3
BIN := $(if $(filter Windows_NT,$(OS)),.venv/Scripts,.venv/bin)
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check

.PHONY: train test lint gpu-check

train: .venv/installed .venv/gnugo-sought
	$(BIN)/alphazero train $(ARGS)

test: .venv/extras-installed .venv/gnugo-sought
	$(BIN)/python -m pytest -n 2 --dist loadfile $(ARGS)

gpu-check: .venv/installed .venv/gnugo-sought
	$(BIN)/alphazero gpu-check $(ARGS)

lint: .venv/extras-installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# torch goes first, at the version that the figures in the docs were measured with.
.venv/installed: setup.cfg
	$(PYTHON) -m venv .venv
	$(PIP) torch==2.13.0
	$(PIP) --editable .
	touch $@

.venv/extras-installed: .venv/installed
	$(PIP) --editable ".[bench,onnx,ray,tensorboard,test]"
	touch $@

.venv/gnugo-sought: | .venv/installed
	@sh scripts/fetch-gnugo $(BIN) || echo "To see the bot play GNU Go, install it: apt install gnugo, or brew install gnu-go."
	touch $@
