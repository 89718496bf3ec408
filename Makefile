# oclshim. `make help` lists the targets.

PREFIX ?= /usr/local
CARGO ?= cargo
# `dev` builds much faster, and runs slower.
PROFILE ?= release
# `no` leaves out the shared cache's stores other than a folder, which take longer to compile than all the rest.
NETWORK ?= yes
WITHOUT_NETWORK := --no-default-features --features oclshim/cli
SUITE_FOLDERS := $(patsubst %/Makefile,%,$(wildcard tests/suites/*/Makefile tests/release/*/Makefile)) tests/stress
SUITES ?= $(notdir $(SUITE_FOLDERS))
# The suites skip these drivers, and they are not downloaded.
export SKIP_DRIVERS ?=
# What `make dist` packs, and where. `native` is this machine's own build, and needs no other tools.
SYSTEMS ?= x86_64-linux aarch64-linux x86_64-windows
DIST ?= build/dist
# How long each fuzz target runs.
FUZZ_SECONDS ?= 600

CARGO_TARGET_DIR ?= target
BUILT := $(CARGO_TARGET_DIR)/$(CARGO_BUILD_TARGET:%=%/)$(if $(filter dev,$(PROFILE)),debug,$(PROFILE))
C_FILES = $(shell find include examples-c tests benches -name '*.[ch]' -o -name '*.[ch]pp' 2>/dev/null | grep -vx include/oclshim.h)
PYTHON_TOOLS := build/python/lint/bin
# One more than the cores, since some jobs only wait for a download.
JOBS = -j$$(($$(nproc) + 1))
# With these, `make test` builds the library and the Rust tests together, and leaves the slowest work to `make suites`.
TEST_TARGETS := --lib --bins --tests
QUICK := PROFILE=dev CARGO_TARGETS="$(TEST_TARGETS)" SUITES="$(filter-out package python stress,$(SUITES))" \
	SKIP_DRIVERS="$(or $(SKIP_DRIVERS),pocl-two pocl7 intel)"
folder_of = $(or $(filter %/$1,$(SUITE_FOLDERS)),$(error There is no suite $1; the names are $(notdir $(SUITE_FOLDERS))))
SCRIPTS = .ci/run $(shell find scripts tests benches packaging -name '*.sh' 2>/dev/null)

.PHONY: all help install dist stage demo test rust-tests suites build-suites build-harness run-suites gpu-drivers ports
.PHONY: apps piglit opencv-code upstream darktable routes stress memcheck fuzz bench lint format header clean

all: ## build the library and the command
	$(CARGO) build --locked --profile $(PROFILE) $(if $(filter no,$(NETWORK)),$(WITHOUT_NETWORK)) $(CARGO_TARGETS)

help: ## list these targets
	@sed -n 's/^\([a-z-]*\):.*## /\1\t/p' Makefile | expand -t 14

install: all ## install under PREFIX, inside DESTDIR
	scripts/install.sh "$(BUILT)" "$(DESTDIR)$(PREFIX)"

dist: all ## make the source tarball, and the packages for SYSTEMS, in DIST
	@scripts/dist-source.sh "$(DIST)"
	@CARGO="$(CARGO)" PROFILE=$(PROFILE) scripts/dist.sh "$(BUILT)" "$(DIST)" $(SYSTEMS)

# Examples, tests and benchmarks use an installed copy, as users do. A quick build is one without the network.
stage: NETWORK = $(if $(filter dev,$(PROFILE)),no,yes)
stage: all
	@scripts/install.sh "$(BUILT)" build/stage

demo: ## build a kernel, run it, write it, and read it in a second process
	@scripts/packages.sh demo
	@$(MAKE) --no-print-directory stage NETWORK=no
	@$(MAKE) --no-print-directory -C examples-c demo

# The pipe runs cargo and the package manager side by side. If cargo fails, `stage` tries again and reports it.
test: ## install what the tests need, and run them on a debug build and the faster drivers
	@$(CARGO) build --locked $(WITHOUT_NETWORK) $(TEST_TARGETS) >&2 | scripts/packages.sh test
	@$(MAKE) --no-print-directory -s stage $(QUICK)
	@$(MAKE) --no-print-directory -s $(JOBS) rust-tests build-suites $(QUICK)
	@$(MAKE) --no-print-directory run-suites $(QUICK)
	@echo "skipped the suites package, python and stress, because they are slow; \`make suites\` runs them"

# Cargo cannot use make's job slots from here, and would warn of that.
rust-tests:
	@MAKEFLAGS= $(CARGO) test --locked $(WITHOUT_NETWORK)

suites: stage ## run the C, C++ and shell tests on every driver; SUITES and SKIP_DRIVERS narrow that
	@scripts/packages.sh test
	@$(MAKE) --no-print-directory -s $(JOBS) build-suites
	@$(MAKE) --no-print-directory run-suites

build-suites: $(SUITES:%=build-suite-%)

# What the suites share is built first, so that no two of them build it at once.
build-harness:
	@$(MAKE) -C tests/suites/api harness

build-suite-%: build-harness
	@$(MAKE) -C $(call folder_of,$*) build

# The doors suite runs the layer suite's programs.
build-suite-doors: build-suite-layer

# One suite at a time, since each runs a case on every core.
run-suites:
	@scripts/drivers.sh
	@failed=; for folder in $(foreach suite,$(SUITES),$(call folder_of,$(suite))); do \
		echo "== $${folder##*/}"; \
		$(MAKE) --no-print-directory -s -C "$$folder" test || failed="$$failed $${folder##*/}"; \
	done; test -z "$$failed" || { echo "failed:$$failed"; exit 1; }

gpu-drivers: stage ## run the suites on Intel's and AMD's GPU drivers, with no GPU
	@scripts/gpu-suites.sh

ports: stage ## test on aarch64, Windows and an old glibc, and lint for macOS and Android
	@$(MAKE) --no-print-directory -s -C tests/ports test BUILT="$(abspath $(BUILT))"

apps: stage ## run real applications plain, cold and warm; APPS and DRIVERS pick some (slow)
	@$(MAKE) --no-print-directory -s -C tests/apps test

piglit: stage ## compare piglit's verdicts plain, cold and warm; DRIVERS and ONLY pick some (slow)
	@$(MAKE) --no-print-directory -s -C tests/apps piglit

opencv-code: stage ## move OpenCV's samples and contrib modules to oclshim, and run them (slow)
	@$(MAKE) --no-print-directory -s -C tests/apps/opencv test

upstream: stage ## run Boost.Compute's own tests on the overlay, on DRIVER (slow)
	@scripts/packages.sh test
	@scripts/drivers.sh
	@$(MAKE) --no-print-directory -s -j"$$(nproc)" -C tests/suites/boost upstream

darktable: stage ## build, write and read back darktable's kernel files, on DRIVER (slow)
	@scripts/packages.sh test
	@scripts/drivers.sh
	@$(MAKE) --no-print-directory -s -C tests/suites/api darktable

routes: stage ## test the ways of getting oclshim that compile it again (slow)
	@scripts/packages.sh test
	@scripts/drivers.sh
	@$(MAKE) --no-print-directory -s -C tests/suites/package routes

stress: stage ## run the long forms of the stress tests, then memcheck and fuzz (slow)
	@scripts/packages.sh stress
	@scripts/drivers.sh
	@$(MAKE) --no-print-directory -s -C tests/stress long
	@OCLSHIM_TEST_SEEDS=20 $(MAKE) --no-print-directory -s -C tests/suites/layer test
	PROPTEST_CASES=10000 $(CARGO) test --locked -p oclshim-core --test include_scan -- --nocapture
	@$(MAKE) --no-print-directory memcheck
	@$(MAKE) --no-print-directory fuzz

memcheck: stage ## run the C and C++ tests under Valgrind (slow)
	@scripts/packages.sh stress
	@scripts/drivers.sh
	@$(MAKE) --no-print-directory -s -k -C tests/stress memcheck

fuzz: ## fuzz each parser for FUZZ_SECONDS
	@scripts/fuzz.sh $(FUZZ_SECONDS)

bench: stage ## measure against the peers and the targets, on DRIVER; PARTS picks some (slow)
	@scripts/packages.sh bench
	@scripts/drivers.sh
	@$(MAKE) --no-print-directory -s -j"$$(nproc)" -C benches
	@python3 -B benches/run.py $(or $(DRIVER),$(if $(wildcard /dev/nvidiactl),nvidia,pocl)) $(PARTS)

lint: ## check formatting, and run clippy, shellcheck, ruff and mypy
	@scripts/packages.sh lint
	$(CARGO) fmt --all --check
	$(CARGO) clippy --locked --workspace --no-default-features --features oclshim/default --all-targets -- -D warnings
	@clang-format --dry-run --Werror $(C_FILES)
	@shellcheck -x $(SCRIPTS)
	@$(PYTHON_TOOLS)/ruff check --quiet
	@$(PYTHON_TOOLS)/ruff format --quiet --check
	@$(PYTHON_TOOLS)/mypy --strict --cache-dir build/mypy benches examples-python python packaging/migrate_opencv.py \
		tests/suites/remote

format: ## format the Rust, C, C++ and Python
	@scripts/packages.sh lint
	$(CARGO) fmt --all
	@clang-format -i $(C_FILES)
	@$(PYTHON_TOOLS)/ruff format --quiet

header: ## regenerate include/oclshim.h
	OCLSHIM_UPDATE_HEADER=1 $(CARGO) test --locked $(WITHOUT_NETWORK) --test header

clean: ## remove all that was built
	rm -rf build "$(CARGO_TARGET_DIR)"
