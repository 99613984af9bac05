# Each target sets up what it needs in .venv.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
SUDO := $(if $(filter 0,$(shell id -u)),,sudo)
PACKAGES := gcc-avr avr-libc simavr libsimavr-dev libelf-dev gcc-arm-none-eabi libnewlib-arm-none-eabi \
	gcc-riscv64-unknown-elf picolibc-riscv64-unknown-elf qemu-system-arm qemu-system-misc \
	arduino-core-avr arduino-builder sdcc sdcc-ucsim cppcheck clang g++ cmake git \
	gcc-xtensa-lx106 picolibc-xtensa-lx106-elf gcc-or1k-elf tcc pcc

.PHONY: demo test quick thorough lowest lint bench examples toolchains clean

demo: $(VENV)/.core
	$(BIN)/mcugen build examples/gas_sensor.csv --target co_ppm -o out

# Each core has a worker, so a library's own threads would only wait on each other.
PYTEST = OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/python -m pytest -n auto --dist loadgroup

test: $(VENV)/.dev
	$(PYTEST) $(ARGS)

quick thorough: $(VENV)/.dev
	$(PYTEST) --$@ $(ARGS)

# The tests that lean on libraries, with each at the lowest version that pyproject.toml allows.
LOWEST ?= $(VENV)/lowest
LOWEST_TESTS := tests/importing tests/data tests/board/test_capture.py tests/fleet/test_station.py \
	tests/headers/test_chips.py tests/training/test_curves.py tests/training/test_learners.py \
	tests/trees/test_training.py tests/test_model_file.py tests/test_notebook.py

lowest: BIN := $(LOWEST)/bin
lowest: $(LOWEST)/.installed
	$(PYTEST) $(LOWEST_TESTS) $(ARGS)

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(VENV)/.bench
	$(BIN)/python -m benchmarks.chips
	$(BIN)/python -m benchmarks.cliffs
	$(BIN)/python -m benchmarks.curves
	$(BIN)/python -m benchmarks.networks
	$(BIN)/python -m benchmarks.fleet
	$(BIN)/python -m benchmarks.trees
	$(BIN)/python -m benchmarks.streams
	$(BIN)/python -m benchmarks.host
	$(BIN)/python -m benchmarks.kinds
	$(BIN)/python -m benchmarks.trial

examples: $(VENV)/.dev
	$(BIN)/python examples/refresh.py
	$(BIN)/python docs/refresh.py

toolchains:
	$(SUDO) apt-get update -qq
	$(SUDO) env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $(PACKAGES)

clean:
	rm -rf $(VENV) out build dist *.egg-info

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(LOWEST)/.installed: pyproject.toml
	$(PYTHON) -m venv $(LOWEST)
	grep -oE '"[a-z0-9-]+>=[0-9.]+' pyproject.toml | sed 's/"//; s/>=/==/' > $(LOWEST)/constraints.txt
	$(LOWEST)/bin/python -m pip install --quiet --constraint $(LOWEST)/constraints.txt \
		--editable ".[all,lightgbm,onnx,tflite,xgboost]" hypothesis openpyxl pytest pytest-xdist skl2onnx
	touch $@

$(VENV)/.core: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

$(VENV)/.dev $(VENV)/.bench: $(VENV)/.%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	touch $@
