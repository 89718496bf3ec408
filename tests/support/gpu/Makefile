# The adapters, for scripts/drivers.sh, which sets LIBRARIES to the folder of the unpacked driver.
include ../../support/suite.mk

CPPFLAGS := $(filter-out -MMD -MP,$(CPPFLAGS))
CXXFLAGS += -fPIC -fvisibility=hidden
# The adapter must never be unloaded, since the driver's dispatch table points into it.
LINK = $(CXX) $(CPPFLAGS) $(CXXFLAGS) -shared -Wl,-Bsymbolic,-z,nodelete $(filter-out %.hpp,$^) -o $@ -ldl

$(OUT)/launch.o: gpu.hpp

$(OUT)/libintel-gpu.so: entry.cpp intel.cpp $(OUT)/launch.o gpu.hpp
	$(LINK) '-DDRIVER="$(LIBRARIES)/intel-opencl/libigdrcl.so"' "-L$(LIBRARIES)" -l:libiga64.so.1

$(OUT)/libamd-gpu.so: entry.cpp amd.cpp $(OUT)/launch.o gpu.hpp
	$(LINK) '-DDRIVER="$(LIBRARIES)/libamdocl64.so"' "-L$(LIBRARIES)" -l:libamd_comgr.so.2

.PHONY: intel-gpu amd-gpu
intel-gpu amd-gpu: %: $(OUT)/lib%.so
