include ../../support/suite.mk

# The only flag that a user adds to get the overlay.
OVERLAY := -I$(STAGE)/include/oclshim/boost-overlay
USER_FLAGS := -DCL_TARGET_OPENCL_VERSION=300 $(WARNINGS) -Wpedantic -Wshadow

PROBE := $(addprefix probe/,probe.cpp scenarios.cpp intended.cpp algorithms.cpp)

build: $(OUT)/boost $(OUT)/probe-stock $(OUT)/probe-overlay $(MOCK)

test: build
	$(OUT)/boost

$(OUT)/boost: $(OUT)/together.o $(HARNESS)
	$(CXX) $^ -o $@ -pthread

# The same sources, against Boost's headers and against the overlay. See probe.cpp for --wrap.
$(OUT)/probe-stock: $(OUT)/stock.o
	$(CXX) $^ -o $@ -Wl,--wrap=clBuildProgram -lOpenCL -pthread

$(OUT)/probe-overlay: $(OUT)/overlay.o $(OUT)/second-unit.o
	$(CXX) $^ -o $@ -Wl,--wrap=clBuildProgram $(OCLSHIM) -lOpenCL -pthread

# One translation unit for all of them, since Boost's headers take most of the time.
$(OUT)/stock.o $(OUT)/overlay.o: $(OUT)/%.o: $(PROBE)
	@mkdir -p $(@D)
	printf '#include "%s"\n' $(PROBE) | \
		$(CXX) -std=c++11 $(USER_FLAGS) $(if $(filter overlay,$*),$(OVERLAY)) -MMD -MP -x c++ -c - -o $@

# With this one, the link fails if the overlay defines anything that is not inline.
$(OUT)/second-unit.o:
	@mkdir -p $(@D)
	echo '#include <boost/compute/core.hpp>' | $(CXX) -std=c++11 $(USER_FLAGS) $(OVERLAY) -MMD -MP -x c++ -c - -o $@

# Boost.Compute's own tests, from the source package of the installed Boost. Too slow for `make test`.
DRIVER ?= pocl
UPSTREAM := $(ROOT)/build/downloads/boost-compute-tests
UPSTREAM_FLAGS := -std=c++11 -w -I$(UPSTREAM) -DCL_TARGET_OPENCL_VERSION=300 -DBOOST_TEST_DYN_LINK -MMD -MP \
	-DBOOST_COMPUTE_USE_CPP11 '-DBOOST_COMPUTE_TEST_DATA_PATH="$(abspath $(UPSTREAM))/data"'

.PHONY: upstream
upstream: $(OUT)/upstream-overlay $(OUT)/upstream-stock
	$(ROOT)/scripts/with-driver.sh $(DRIVER) upstream/run.sh $^ $(STAGE)/bin/oclshim

$(OUT)/upstream.cpp: upstream/join.sh
	@mkdir -p $(@D)
	upstream/fetch.sh $(UPSTREAM)
	upstream/join.sh $(UPSTREAM) >$@

$(OUT)/upstream-overlay: $(OUT)/upstream.cpp
	$(CXX) $(UPSTREAM_FLAGS) $(OVERLAY) $< -o $@ $(OCLSHIM) -lOpenCL -lboost_unit_test_framework

$(OUT)/upstream-stock: $(OUT)/upstream.cpp
	$(CXX) $(UPSTREAM_FLAGS) $< -o $@ -lOpenCL -lboost_unit_test_framework

.DELETE_ON_ERROR:
