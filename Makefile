PYTHON ?= python3
# On Linux, pip's usual torch brings several GB of CUDA. `make TORCH_INDEX=` takes that one.
TORCH_INDEX ?= https://download.pytorch.org/whl/cpu

BIN := .venv/bin
INSTALL := $(BIN)/pip install --quiet --constraint constraints.txt
WARM := $(BIN)/python -m gin_app.warm_up
SUITS := -c 'import sys; (3, 11) <= sys.version_info < (3, 15) or \
  sys.exit("This needs Python 3.11 to 3.14. Name one, as in: make PYTHON=python3.12")'
# pip's own timeout is for each of a host's addresses in turn. The alarm is for them all.
REACHES := -c 'import signal, sys, urllib.request as web; signal.alarm(8); web.urlopen(sys.argv[1])'

# Train in the folder $(1) by the config $(2), or go on with the run that is there.
STAGE = $(BIN)/gin train $(if $(wildcard $(1)/run.json),--resume $(1),$(2) --out $(1))

.PHONY: setup train champion play test

setup: .venv/installed
	@echo "Compiling the engine, so that no first game or review has to wait for it."
	$(WARM)

train: .venv/installed
	$(BIN)/gin train quick

# The last stage plays Sharp more and follows the teacher less, so as to win more against Sharp.
champion: .venv/installed
	$(call STAGE,runs/champion-imitation,champion)
	$(call STAGE,runs/champion-improved,improve --set start_from=runs/champion-imitation/last.safetensors)
	$(call STAGE,runs/champion,improve --set start_from=runs/champion-improved/last.safetensors \
	  --set steps=12_000_000 --set seed=1 --set objective.pull=0.03 --set opponents.sharp=80 \
	  --set ppo.learning_rate=1.5e-4)

play: .venv/installed
	$(BIN)/gin play --web

test: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest --numprocesses 2 --dist worksteal -m 'not slow'

.venv/installed: pyproject.toml constraints.txt
	@$(BIN)/python $(SUITS) 2>/dev/null || { $(PYTHON) $(SUITS) && $(PYTHON) -m venv --clear .venv; }
ifneq ($(TORCH_INDEX),)
	@$(BIN)/python $(REACHES) $(TORCH_INDEX)/torch/ 2>/dev/null \
	  && $(INSTALL) --no-deps --index-url $(TORCH_INDEX) torch \
	  || echo "No small torch is to be had from $(TORCH_INDEX), so pip's usual one follows."
endif
	$(INSTALL) --editable .
	touch $@

.venv/installed-dev: .venv/installed
	$(INSTALL) --editable '.[dev]'
	touch $@
