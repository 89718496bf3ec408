include ../../support/suite.mk

HELPERS := $(addprefix $(OUT)/,host plugin.so hide_loader.so il.spir il.spv)

build: $(OUT)/api $(HELPERS) $(MOCK)

test: build
	$(OUT)/api

$(OUT)/api: $(OUT)/together.o $(HARNESS)
	$(CXX) $^ -o $@ $(OCLSHIM) -lOpenCL -lpthread

$(HELPERS) $(OUT)/round_trip: | $(OUT)

$(OUT):
	@mkdir -p $@

$(OUT)/host: helpers/host.c
	$(CC) $(CFLAGS) $< -o $@ -ldl

$(OUT)/plugin.so: helpers/plugin.cpp
	$(CXX) $(CPPFLAGS) $(CXXFLAGS) -shared -fPIC $< -o $@ $(OCLSHIM)

$(OUT)/hide_loader.so: helpers/hide_loader.c
	$(CC) $(CFLAGS) -shared -fPIC $< -o $@

$(OUT)/il.spir: helpers/il.cl
	clang-15 -c -target spir64 -cl-std=CL1.2 -emit-llvm -Xclang -no-opaque-pointers $< -o $@

$(OUT)/il.spv: $(OUT)/il.spir
	llvm-spirv-15 --spirv-max-version=1.0 $< -o $@

# Too slow for every run: `make darktable` in the top folder.
DRIVER ?= pocl
.PHONY: darktable
darktable: $(OUT)/round_trip
	package=$$($(ROOT)/scripts/fetch-package.sh darktable) && cd "$$package/usr/share/darktable" && \
		"$(abspath $(ROOT))/scripts/with-driver.sh" $(DRIVER) "$(abspath $<)" "-I kernels" kernels/*.cl

$(OUT)/round_trip: helpers/round_trip.c
	$(CC) $(CPPFLAGS) $(CFLAGS) $< -o $@ $(OCLSHIM)
