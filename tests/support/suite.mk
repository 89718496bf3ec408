# The variables and rules that every suite's Makefile includes. Paths are relative to the suite's folder.

ROOT := $(patsubst %/support/suite.mk,%/..,$(lastword $(MAKEFILE_LIST)))
STAGE := $(ROOT)/build/stage
SHARED := $(ROOT)/build/tests
OUT := $(SHARED)/$(notdir $(CURDIR))
SUPPORT := $(ROOT)/tests/support

WARNINGS := -Wall -Wextra -Werror
CPPFLAGS += -I$(STAGE)/include -I$(SUPPORT) -DCL_TARGET_OPENCL_VERSION=300 -DCL_USE_DEPRECATED_OPENCL_1_2_APIS -MMD -MP
CFLAGS += -std=c11 $(WARNINGS)
CXXFLAGS += -std=c++17 $(WARNINGS)
# Relative, so that the built tests can be copied to a machine with a GPU.
OCLSHIM := -L$(STAGE)/lib -loclshim '-Wl,-rpath,$$ORIGIN/../../stage/lib'

HARNESS := $(SHARED)/harness.o $(SHARED)/runner.o $(SHARED)/os/unix.o
MOCK := $(SHARED)/libmock_icd.so

.PHONY: build test harness mock
.DEFAULT_GOAL := test

$(OUT)/%.o: %.cpp
	@mkdir -p $(@D)
	$(CXX) $(CPPFLAGS) $(CXXFLAGS) -c $< -o $@

# One translation unit for all of a folder's files, since the standard headers take most of the time.
$(OUT)/together.o: $(wildcard *.cpp)
	@mkdir -p $(@D)
	printf '#include "%s"\n' $(wildcard *.cpp) | $(CXX) $(CPPFLAGS) $(CXXFLAGS) -x c++ -c - -o $@

$(SHARED)/%.o: $(SUPPORT)/%.cpp
	@mkdir -p $(@D)
	$(CXX) $(CPPFLAGS) $(CXXFLAGS) -c $< -o $@

harness: $(HARNESS) $(MOCK)

mock: $(MOCK)

$(MOCK): $(wildcard $(SUPPORT)/mock/*.[ch])
	@mkdir -p $(@D)
	$(CC) $(filter-out -MMD -MP,$(CPPFLAGS)) $(CFLAGS) -O1 -g -shared -fPIC -fvisibility=hidden $(filter %.c,$^) -o $@ -lpthread

-include $(wildcard $(OUT)/*.d $(SHARED)/*.d $(SHARED)/os/*.d)
