# oclshim for Windows: cross-built with MinGW, and tested under Wine on the host's drivers.
#   make stage   an installed tree, in build/ports/windows/stage
#   make test    the same, then the lints and the tests. SUITES, DRIVERS and CASES pick some tests.

ROOT := ../../..
OUT := $(ROOT)/build/ports/windows
STAGE := $(OUT)/stage
TESTS := $(OUT)/tests
SUPPORT := $(ROOT)/tests/support
API := $(ROOT)/tests/suites/api

PROFILE ?= dev
SUITES ?= api cache command windows examples remote zip
DRIVERS ?= none mock pocl
# These cases are skipped: they make thousands of requests, and system calls are slow under Wine. An empty CASES runs them.
CASES ?= -bypass_for_a_name_that_macros_leave_open -crowd_never_waits_for_another_program \
	-damage_at_any_byte -memory_answers_repeats -memory_keeps_the_1024 -refusals_among_threads \
	-disk_keeps_what_was_hit -miss_says_what_became

TARGET := x86_64-pc-windows-gnu
export CARGO_TARGET_DIR := $(abspath $(ROOT))/build/ports/cargo
CROSS_BUILT := $(CARGO_TARGET_DIR)/$(TARGET)/$(if $(filter dev,$(PROFILE)),debug,$(PROFILE))

MINGW := x86_64-w64-mingw32
WARNINGS := -Wall -Wextra -Werror
INCLUDES := -I$(STAGE)/include -I$(SUPPORT) -isystem $(TESTS)/include
WIN_CC := $(MINGW)-gcc-posix -std=c11 $(WARNINGS) $(INCLUDES)
WIN_CXX = $(MINGW)-g++-posix -std=c++17 $(WARNINGS) $(INCLUDES) -Wa,-mbig-obj -MMD -MP \
	-DCL_TARGET_OPENCL_VERSION=300 -DCL_USE_DEPRECATED_OPENCL_1_2_APIS
LIBRARIES := $(STAGE)/lib/liboclshim.dll.a $(TESTS)/libOpenCL.dll.a
STATIC_NEEDS := -lntdll -luserenv -lws2_32
# A driver's compiler runs on the caller's stack, and expects one as large as on Linux.
LINK := -lntdll -static -s -Wl,--stack,8388608
HARNESS := $(addprefix $(TESTS)/,harness.o runner.o os/windows.o)
EXAMPLES := $(patsubst $(ROOT)/examples-c/%.c,$(TESTS)/examples/%.exe,$(wildcard $(ROOT)/examples-c/*.c)) \
	$(TESTS)/examples/read_and_run_static.exe $(TESTS)/examples/read_and_run_from_def.exe
# The POSIX headers that cases include. They are empty, and os/posix.hpp stands in for them.
ABSENT_HEADERS := dlfcn.h sys/mount.h sys/resource.h sys/wait.h

.PHONY: test packages stage lint build run
.SECONDARY:

test: stage
	@$(MAKE) --no-print-directory lint
	@$(MAKE) --no-print-directory -j"$$(nproc)" build
	@$(MAKE) --no-print-directory run

packages:
	@$(ROOT)/scripts/packages.sh windows

stage: packages
	cd $(ROOT) && scripts/with-rust.sh $(TARGET) cargo build --locked --profile $(PROFILE)
	@$(ROOT)/scripts/install-windows.sh "$(CROSS_BUILT)" $(STAGE)

# 32-bit Windows is the one system on which OpenCL's calling convention is not C's.
# The network stores are left out, since they need a C compiler for the target.
# For MinGW targets, clippy wrongly asks for `const` in a thread_local that already has it.
lint: $(OUT)/tools/i686-w64-mingw32-dlltool
	cd $(ROOT) && PATH="$$PATH:$(abspath $(<D))" scripts/with-rust.sh i686-pc-windows-gnu cargo clippy --locked \
		--no-default-features --features oclshim/cli -- -D warnings -A clippy::missing_const_for_thread_local

# The 64-bit dlltool can write 32-bit import libraries too.
$(OUT)/tools/i686-w64-mingw32-dlltool:
	printf '#!/bin/sh\nexec $(MINGW)-dlltool "$$@"\n' | install -D /dev/stdin $@

build: $(foreach suite,$(filter-out examples remote zip,$(SUITES)),$(TESTS)/$(suite)/$(suite).exe) $(TESTS)/preload.so \
		$(TESTS)/system/bcryptprimitives.dll $(TESTS)/api/host.exe $(TESTS)/api/plugin.dll \
		$(TESTS)/windows/plain.exe $(EXAMPLES)
	@$(MAKE) --no-print-directory -s -C $(API) OUT=$(abspath $(TESTS))/api mock $(abspath $(TESTS))/api/il.spv

run:
	@$(ROOT)/scripts/drivers.sh $(filter-out none,$(DRIVERS))
	@./with-wine.sh $(MAKE) --no-print-directory -k -j1 $(SUITES:%=run-%)

run-examples:
	@echo "== examples on Windows"
	@./examples.sh

run-remote:
	@echo "== the shared cache on Windows"
	@$(SUPPORT)/run-cases.sh remote.sh

run-zip:
	@echo "== the zip on Windows"
	@PROFILE=$(PROFILE) $(ROOT)/scripts/dist.sh $(CROSS_BUILT) $(ROOT)/build/ports/dist x86_64-windows
	@$(SUPPORT)/run-cases.sh zip.sh

# What the drivers print goes to the log.
run-%:
	@echo "== $* on Windows"
	@wine $(TESTS)/$*/$*.exe --driver "$(DRIVERS)" $(CASES) 2>>$(OUT)/wine.log </dev/null

$(TESTS)/include/functions.h:
	@mkdir -p $(@D)/sys && cd $(@D) && touch $(ABSENT_HEADERS) && ln -sf /usr/include/CL /usr/include/boost .
	sed -n '/struct _cl_icd_dispatch {/,/}/s/^ *cl_api_\([A-Za-z0-9]*\).*/FUNCTION(\1)/p' $(@D)/CL/cl_icd.h >$@

$(TESTS)/system/opencl.dll $(TESTS)/libOpenCL.dll.a &: loader/loader.c $(TESTS)/include/functions.h
	@mkdir -p $(TESTS)/system
	$(WIN_CC) -shared $< -o $(TESTS)/system/opencl.dll -Wl,--out-implib,$(TESTS)/libOpenCL.dll.a

$(TESTS)/system/bcryptprimitives.dll: random.c
	@mkdir -p $(@D)
	$(WIN_CC) -shared $< -o $@

$(TESTS)/preload.so: loader/preload.c
	@mkdir -p $(@D)
	$(CC) $(WARNINGS) -shared -fPIC $< -o $@

$(TESTS)/windows/plain.exe: plain.c $(TESTS)/libOpenCL.dll.a
	@mkdir -p $(@D)
	$(WIN_CC) $^ -o $@

$(TESTS)/examples/%.exe: $(ROOT)/examples-c/%.c $(LIBRARIES)
	@mkdir -p $(@D)
	$(WIN_CC) $^ -o $@

$(TESTS)/examples/%_static.exe: $(ROOT)/examples-c/%.c $(STAGE)/lib/liboclshim.a $(TESTS)/libOpenCL.dll.a
	@mkdir -p $(@D)
	$(WIN_CC) $^ -o $@ -s $(STATIC_NEEDS)

# As with MSVC, the import library is made from the .def file.
$(TESTS)/examples/%_from_def.exe: $(ROOT)/examples-c/%.c $(STAGE)/lib/oclshim.def $(TESTS)/libOpenCL.dll.a
	@mkdir -p $(@D)
	$(MINGW)-dlltool -d $(STAGE)/lib/oclshim.def -l $(@D)/oclshim.lib -t $(@D)/import
	$(WIN_CC) $< $(@D)/oclshim.lib $(TESTS)/libOpenCL.dll.a -o $@

$(TESTS)/windows/together.o: INCLUDES := -I$(STAGE)/include/oclshim/boost-overlay $(INCLUDES)

$(TESTS)/api/host.exe: $(API)/helpers/host.c
	@mkdir -p $(@D)
	$(WIN_CC) $< -o $@

$(TESTS)/api/plugin.dll: $(API)/helpers/plugin.cpp $(LIBRARIES)
	@mkdir -p $(@D)
	$(WIN_CXX) -shared $< $(LIBRARIES) -o $@ -static

$(TESTS)/%.o: $(SUPPORT)/%.cpp | $(TESTS)/include/functions.h
	@mkdir -p $(@D)
	$(WIN_CXX) -c $< -o $@

# One translation unit for each suite, since the standard headers take most of the time.
cases_of = $(wildcard $(if $(filter windows,$1),cases,$(ROOT)/tests/suites/$1)/*.cpp)
.SECONDEXPANSION:
$(TESTS)/%/together.o: $$(call cases_of,$$*) | $(TESTS)/include/functions.h
	@mkdir -p $(@D)
	printf '#include "%s"\n' $(call cases_of,$*) | $(WIN_CXX) -x c++ -c - -o $@

$(TESTS)/%.exe: $$(@D)/together.o $(HARNESS) $(LIBRARIES)
	$(WIN_CXX) $^ -o $@ $(LINK)

-include $(wildcard $(TESTS)/*.d $(TESTS)/*/*.d)
