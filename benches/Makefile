# The benchmark's programs. Paths are relative to this folder.

STAGE := ../build/stage
OUT := ../build/bench
CLIENTS := ../tests/suites/layer/clients

CPPFLAGS += -I$(STAGE)/include -isystem /usr/include/opencv4 -DCL_TARGET_OPENCL_VERSION=300 -DCL_USE_DEPRECATED_OPENCL_1_2_APIS
CXXFLAGS += -std=c++17 -O2 -Wall -Wextra -Werror
# Relative, so that they can be copied to a machine with a GPU.
OCLSHIM := -L$(STAGE)/lib -loclshim '-Wl,-rpath,$$ORIGIN/../stage/lib'
OPENCV := -lopencv_imgproc -lopencv_core

PROGRAMS := get_programs ask_again many_entries explain_misses cycles open_bundle opencv_start opencv_frames \
	opencv_pipeline one_of_many boost_sort clblast_routines

.PHONY: build
build: $(addprefix $(OUT)/,$(PROGRAMS))
	@$(MAKE) --no-print-directory -s -C ../tests/suites/layer mock

$(OUT)/get_programs: LIBRARIES := $(OCLSHIM) $(OPENCV) -lboost_filesystem -lOpenCL
$(OUT)/ask_again $(OUT)/opencv_start $(OUT)/opencv_frames: LIBRARIES := $(OCLSHIM) $(OPENCV) -lOpenCL
$(OUT)/many_entries $(OUT)/explain_misses $(OUT)/cycles $(OUT)/open_bundle: LIBRARIES := $(OCLSHIM) -lOpenCL
$(OUT)/opencv_pipeline: LIBRARIES := $(OPENCV)
$(OUT)/boost_sort $(OUT)/one_of_many: LIBRARIES := -lOpenCL
$(OUT)/clblast_routines: LIBRARIES := -lclblast -lOpenCL

vpath %.cpp $(CLIENTS)
$(OUT)/%: %.cpp measure.hpp $(wildcard $(STAGE)/include/oclshim.h $(STAGE)/include/oclshim/*/*.hpp)
	@mkdir -p $(@D)
	$(CXX) $(CPPFLAGS) $(CXXFLAGS) $< -o $@ $(LIBRARIES)
