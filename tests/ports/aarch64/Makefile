# Builds the API and cache suites for aarch64, from their usual sources, and runs them under QEMU.
# TREE is laid out as the checkout is, and its build/stage is the unpacked tarball.

ROOT := $(abspath ../../..)
TREE := $(ROOT)/build/ports/aarch64
DRIVERS := $(TREE)/build/drivers
LIBRARIES = $(shell ./fetch-root.sh)/usr/lib/aarch64-linux-gnu
CROSS = STAGE=$(TREE)/build/stage SHARED=$(TREE)/build/tests \
	CC="aarch64-linux-gnu-gcc -L$(LIBRARIES)" CXX="aarch64-linux-gnu-g++ -L$(LIBRARIES)"

.PHONY: test build
test: build
	failed=0; for suite in api cache; do for driver in none mock pocl; do \
		echo "-- $$suite on aarch64, $$driver"; \
		TEST_WRAPPER=./choose.sh ./emulate.sh $(TREE)/build/tests/$$suite/$$suite --driver $$driver || failed=1; \
	done; done; exit $$failed

build:
	./describe-pocl.sh $(DRIVERS)/pocl
	mkdir -p $(DRIVERS)/mock
	echo $(TREE)/build/tests/libmock_icd.so >$(DRIVERS)/mock/driver.icd
	echo OCL_ICD_VENDORS=$(DRIVERS)/mock >$(DRIVERS)/mock.env
	ln -sfn $(ROOT)/docs $(ROOT)/tests $(TREE)
	for suite in suites/api suites/cache release/samples; do $(MAKE) -C $(ROOT)/tests/$$suite build $(CROSS) || exit; done
