include ../../support/suite.mk

# The cases run cargo as the top Makefile did, and so find nothing to compile.
export PROFILE ?= release
export CARGO_TARGET_DIR := $(shell cd $(ROOT) && realpath -m "$${CARGO_TARGET_DIR:-target}")
# Packages of this machine's own build need nothing compiled.
export SYSTEMS := native
# The cases start with no variable of oclshim's.
export DOWNLOADS := $(OCLSHIM_TEST_DOWNLOADS)

build:

test:
	$(SUPPORT)/run-cases.sh steps.sh installed.sh kernel-checks.sh embedded.sh release.sh

.PHONY: routes
routes:
	$(SUPPORT)/run-cases.sh steps.sh from-source.sh
