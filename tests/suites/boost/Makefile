include ../../support/suite.mk

# What a user adds, and nothing more.
OVERLAY := -I$(STAGE)/include/oclshim/boost-overlay
USER_FLAGS := -DCL_TARGET_OPENCL_VERSION=300 $(WARNINGS) -Wpedantic -Wshadow

PROBE := probe scenarios intended algorithms

build: $(OUT)/boost $(OUT)/probe-stock $(OUT)/probe-overlay $(MOCK)

test: build
	$(OUT)/boost

$(OUT)/boost: $(OUT)/difference.o $(OUT)/compiling.o $(HARNESS)
	$(CXX) $^ -o $@ -pthread

# One source, against Boost's headers and against the overlay. See probe.cpp for --wrap.
$(OUT)/probe-stock: $(PROBE:%=$(OUT)/%-stock.o)
	$(CXX) $^ -o $@ -Wl,--wrap=clBuildProgram -lOpenCL -pthread

$(OUT)/probe-overlay: $(PROBE:%=$(OUT)/%-overlay.o)
	$(CXX) $^ -o $@ -Wl,--wrap=clBuildProgram $(OCLSHIM) -lOpenCL -pthread

$(OUT)/%-stock.o: probe/%.cpp
	@mkdir -p $(@D)
	$(CXX) -std=c++11 $(USER_FLAGS) -MMD -MP -c $< -o $@

$(OUT)/%-overlay.o: probe/%.cpp
	@mkdir -p $(@D)
	$(CXX) -std=c++11 $(USER_FLAGS) $(OVERLAY) -MMD -MP -c $< -o $@

# Boost.Compute's own tests, from the source package of the installed Boost. Too slow for `make test`.
DRIVER ?= pocl
UPSTREAM := $(ROOT)/build/downloads/boost-compute-tests
UPSTREAM_FLAGS := -std=c++11 -w -I$(UPSTREAM) -DCL_TARGET_OPENCL_VERSION=300 -DBOOST_TEST_DYN_LINK -MMD -MP \
	-DBOOST_COMPUTE_USE_CPP11 '-DBOOST_COMPUTE_TEST_DATA_PATH="$(abspath $(UPSTREAM))/data"'

.PHONY: upstream
upstream: $(OUT)/upstream-overlay $(OUT)/upstream-stock
	$(ROOT)/scripts/with-driver.sh $(DRIVER) upstream/run.sh $^

$(OUT)/upstream.cpp: upstream/join.sh
	@mkdir -p $(@D)
	upstream/fetch.sh $(UPSTREAM)
	upstream/join.sh $(UPSTREAM) >$@

$(OUT)/upstream-overlay: $(OUT)/upstream.cpp
	$(CXX) $(UPSTREAM_FLAGS) $(OVERLAY) $< -o $@ $(OCLSHIM) -lOpenCL -lboost_unit_test_framework

$(OUT)/upstream-stock: $(OUT)/upstream.cpp
	$(CXX) $(UPSTREAM_FLAGS) $< -o $@ -lOpenCL -lboost_unit_test_framework

.DELETE_ON_ERROR:
