include ../support/suite.mk

# The cases run cargo as the top Makefile did, and so find nothing to compile.
export PROFILE ?= release
export CARGO_TARGET_DIR := $(shell cd $(ROOT) && realpath -m "$${CARGO_TARGET_DIR:-target}")

build:

test:
	$(SUPPORT)/run-cases.sh steps.sh installed.sh kernel-checks.sh

.PHONY: routes
routes:
	$(SUPPORT)/run-cases.sh steps.sh from-source.sh
