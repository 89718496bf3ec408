# oclshim. `make help` lists the targets.

PREFIX ?= /usr/local
CARGO ?= cargo
# `dev` builds much faster, and runs slower.
PROFILE ?= release
# Folders under tests/ that have a Makefile.
SUITES ?= $(patsubst tests/%/Makefile,%,$(wildcard tests/*/Makefile))
# How long each fuzz target runs.
FUZZ_SECONDS ?= 600

CARGO_TARGET_DIR ?= target
BUILT := $(CARGO_TARGET_DIR)/$(if $(filter dev,$(PROFILE)),debug,$(PROFILE))
C_FILES = $(shell find include examples-c tests benches -name '*.[ch]' -o -name '*.[ch]pp' 2>/dev/null | \
	grep -v -e '^include/oclshim.h$$' -e '/frozen/')
SCRIPTS = .ci/run $(shell find scripts tests benches packaging -name '*.sh' 2>/dev/null)

.PHONY: all help install dist stage demo test suites upstream darktable routes stress memcheck fuzz bench lint format header clean

all: ## build the library and the command
	@CARGO="$(CARGO)" scripts/build.sh $(PROFILE) "$(BUILT)"

help: ## list these targets
	@sed -n 's/^\([a-z]*\):.*## /\1\t/p' Makefile | expand -t 10

install: all ## install under PREFIX, inside DESTDIR
	scripts/install.sh "$(BUILT)" "$(DESTDIR)$(PREFIX)"

dist: all ## make a tarball and a .deb in build/dist
	@CARGO="$(CARGO)" scripts/dist.sh "$(BUILT)" build/dist

# Examples, tests and benchmarks use an installed copy, as users do.
stage: all
	@scripts/install.sh "$(BUILT)" build/stage

demo: ## build a kernel, run it, write it, and read it in a second process
	@scripts/packages.sh demo
	@$(MAKE) --no-print-directory stage
	@$(MAKE) --no-print-directory -C examples-c demo

test: ## install what the tests need, and run them all
	@scripts/packages.sh test
	@$(MAKE) --no-print-directory lint
	$(CARGO) test --locked
	@$(MAKE) --no-print-directory suites

suites: stage ## run only the C, C++ and shell tests, or those in SUITES
	@scripts/drivers.sh
	@failed=; for suite in $(SUITES); do \
		echo "== tests/$$suite"; \
		$(MAKE) --no-print-directory -s -j"$$(nproc)" -C tests/$$suite test || failed="$$failed $$suite"; \
	done; test -z "$$failed" || { echo "failed:$$failed"; exit 1; }

upstream: stage ## run Boost.Compute's own tests on the overlay, on DRIVER (slow)
	@scripts/packages.sh test
	@scripts/drivers.sh
	@$(MAKE) --no-print-directory -s -j"$$(nproc)" -C tests/boost upstream

darktable: stage ## build, write and read back darktable's kernel files, on DRIVER (slow)
	@scripts/packages.sh test
	@scripts/drivers.sh
	@$(MAKE) --no-print-directory -s -C tests/api darktable

routes: stage ## test the ways of getting oclshim that compile it again (slow)
	@scripts/packages.sh test
	@scripts/drivers.sh
	@$(MAKE) --no-print-directory -s -C tests/package routes

stress: stage ## run the long forms of the stress tests, then memcheck and fuzz (slow)
	@scripts/packages.sh stress
	@scripts/drivers.sh
	@$(MAKE) --no-print-directory -s -C tests/stress long
	@OCLSHIM_TEST_SEEDS=20 $(MAKE) --no-print-directory -s -C tests/layer test
	PROPTEST_CASES=10000 $(CARGO) test --locked --test include_scan -- --nocapture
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

lint: ## check formatting, and run clippy and shellcheck
	$(CARGO) fmt --all --check
	$(CARGO) clippy --locked --workspace --no-default-features --features oclshim/default --all-targets -- -D warnings
	@clang-format --dry-run --Werror $(C_FILES)
	@shellcheck -x $(SCRIPTS)

format: ## format the Rust, C and C++
	$(CARGO) fmt --all
	@clang-format -i $(C_FILES)

header: ## regenerate include/oclshim.h
	OCLSHIM_UPDATE_HEADER=1 $(CARGO) test --locked --test header

clean: ## remove all that was built
	rm -rf build "$(CARGO_TARGET_DIR)"
