include ../../support/suite.mk

# The cases run cargo with the same profile and folder as the top Makefile, so nothing is compiled again.
export PROFILE ?= release
export CARGO_TARGET_DIR := $(shell cd $(ROOT) && realpath -m "$${CARGO_TARGET_DIR:-target}")
# Packages of this machine's own build need nothing compiled.
export SYSTEMS := native
# run-cases.sh unsets every OCLSHIM_ variable, so the folder is passed under another name.
export DOWNLOADS := $(OCLSHIM_TEST_DOWNLOADS)

build:

test:
	$(SUPPORT)/run-cases.sh steps.sh installed.sh kernel-checks.sh embedded.sh shipped.sh release.sh old-opencv.sh

.PHONY: routes
routes:
	$(SUPPORT)/run-cases.sh steps.sh from-source.sh
