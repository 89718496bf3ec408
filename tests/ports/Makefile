# `make ports` in the top folder. It builds for each other system, and runs what can be run here.
include ../support/suite.mk

# Other systems' builds are unoptimised and have no debugging information, which saves minutes.
export PROFILE := dev
export CARGO_PROFILE_DEV_DEBUG := 0
# The network stores would double the time, and need a C compiler for each system.
export FEATURES := --no-default-features --features oclshim/cli
PORTS := $(abspath $(ROOT))/build/ports
# Cargo's output for this machine. The command there writes the manual page for the other systems' packages.
BUILT ?= $(abspath $(ROOT))/target/release
SCRIPTS := $(abspath $(ROOT))/scripts

PARTS ?= lint linux windows
COMPILED_ONLY := aarch64-apple-darwin aarch64-linux-android

.PHONY: lint linux packages windows

test:
	@failed=; for part in $(PARTS); do \
		echo "== $$part"; \
		$(MAKE) $$part || failed="$$failed $$part"; \
	done; test -z "$$failed" || { echo "failed:$$failed"; exit 1; }

# This needs no C compiler for these systems: nothing is linked, and CARGO_FEATURE_NO_NEON turns BLAKE3's C code off.
# For Android, clippy wrongly asks for `const` in every thread_local.
lint:
	cd $(ROOT) && for target in $(COMPILED_ONLY); do \
		CARGO_TARGET_DIR=$(PORTS)/cargo CARGO_FEATURE_NO_NEON=1 \
			scripts/with-rust.sh $$target cargo clippy --quiet --locked \
				$(FEATURES) -- -D warnings -A clippy::missing_const_for_thread_local || exit; \
	done

# The tests run on the unpacked packages, so that they test the packaging too.
packages:
	rm -rf $(PORTS)/dist $(PORTS)/aarch64/build/stage
	$(SCRIPTS)/dist.sh $(BUILT) $(PORTS)/dist x86_64-linux aarch64-linux
	mkdir -p $(PORTS)/aarch64/build/stage
	tar -xf $(PORTS)/dist/*-aarch64-linux.tar.gz -C $(PORTS)/aarch64/build/stage --strip-components 1

linux: packages
	$(SCRIPTS)/packages.sh qemu
	$(SCRIPTS)/drivers.sh pocl pocl7 mock
	$(MAKE) -j"$$(nproc)" -C $(ROOT)/tests/release/samples build
	$(MAKE) -j"$$(nproc)" -C aarch64 test
	DOWNLOADS="$$OCLSHIM_TEST_DOWNLOADS" aarch64/emulate.sh $(SUPPORT)/run-cases.sh old-glibc.sh exchange.sh

windows:
	$(MAKE) -C windows test
