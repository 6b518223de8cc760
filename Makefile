CARGO ?= cargo
# FEATURES=cuda adds the GPU.
FEATURES ?=
PYTHON ?= python3
CLANG_FORMAT ?= clang-format
LIB_DIR = $(CURDIR)/target/release
PYTHON_CODE = benches bindings/python fuzz/seeds tests/exports tests/gpu tests/multinest tests/python
VERSION := $(shell sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)

.PHONY: demo library program test validate bench lint generate retrain dist clean

# Characterises K2-111 b from C.
demo: target/examples/k2_111b
	@$<

library:
	$(CARGO) build --release --locked --features "$(FEATURES)" --lib --target-dir target

# target/release/exoflow
program:
	$(CARGO) build --release --locked --features "$(FEATURES)" --package exoflow-cli --target-dir target

target/examples/%: examples/c/%.c library
	@mkdir -p $(@D)
	$(CC) -O2 -Iinclude $< -o $@ -L"$(LIB_DIR)" -Wl,-rpath,"$(LIB_DIR)" -lexoflow

# Every suite, or those named in SUITES, JOBS at a time.
test: library
	@tests/run tests/suites $(SUITES)

# The long checks, or those named in SUITES.
validate: library
	@tests/run tests/long $(SUITES)

# PYTHON must have the packages of benches/requirements.txt.
bench: target/examples/k2_111b program
	PYTHONPATH=bindings/python $(PYTHON) benches/run.py $(ROWS)

lint:
	$(CARGO) fmt --all --check
	$(CARGO) clippy --locked --workspace --all-targets -- -D warnings
	$(CARGO) clippy --locked --features cuda -- -D warnings
	git ls-files "*.c" "*.cu" "*.cpp" "*.hpp" "tests/c/*.h" "tests/soak/*.h" "bindings/*.h" | xargs $(CLANG_FORMAT) --dry-run --Werror
	$(PYTHON) -m ruff check --config benches/ruff.toml $(PYTHON_CODE)
	$(PYTHON) -m ruff format --check --config benches/ruff.toml $(PYTHON_CODE)
	$(PYTHON) -m mypy --config-file benches/mypy.ini $(PYTHON_CODE)

# The header, the raw bindings and the symbol versions, from src/capi.
generate:
	$(CARGO) run --locked -p exoflow-generator

# Replaces the built-in network, and builds the library with it.
retrain: target/examples/train
	$< data/interior.toml data/interior.safetensors
	$(MAKE) library

# The last commit with every crate that it needs, to build where there is no network.
dist:
	rm -rf target/dist && mkdir -p target/dist
	git archive --prefix=exoflow-$(VERSION)/ HEAD | tar -x -C target/dist
	cd target/dist/exoflow-$(VERSION) && mkdir -p .cargo && $(CARGO) vendor --locked >.cargo/vendor \
		&& mv .cargo/vendor .cargo/config.toml
	tar -czf target/exoflow-$(VERSION).tar.gz -C target/dist exoflow-$(VERSION)
	rm -rf target/dist

clean:
	rm -rf target build
