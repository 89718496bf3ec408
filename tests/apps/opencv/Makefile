# Moves OpenCV's own samples and contrib modules to <oclshim/opencv.hpp> with the migration script, and compares
# each with the unedited file. Also compiles the header against the newest OpenCV 4 and 5.
include ../../support/suite.mk

OUT := $(SHARED)/opencv-ports
DOWNLOADS := $(or $(OCLSHIM_TEST_DOWNLOADS),$(abspath $(ROOT))/build/downloads)
TREE := $(DOWNLOADS)/opencv-source
DRIVER ?= pocl
MIGRATE := $(STAGE)/share/oclshim/migrate_opencv.py

RUN := contrib/modules/bioinspired/src/retina_ocl contrib/modules/superres/src/btv_l1 \
	contrib/modules/tracking/src/trackerKCF contrib/modules/ximgproc/src/anisodiff \
	$(addprefix contrib/modules/optflow/src/,motempl pcaflow sparse_matching_gpc tvl1flow) \
	$(addprefix contrib/modules/rgbd/src/,fast_icp hash_tsdf kinfu_frame tsdf tsdf_functions)
SAMPLE := samples/tapi/opencl_custom_kernel
# These cannot be run: the sample needs a GPU and a camera, and nothing calls tldDetector's kernels.
COMPILED_ONLY := samples/opencl/opencl-opencv-interop contrib/modules/tracking/src/tldDetector
# Files without OpenCL that the files above call.
HELPERS := contrib/modules/tracking/src/featureColorName contrib/modules/ximgproc/src/fgs_filter \
	$(addprefix contrib/modules/superres/src/,frame_source input_array_utility optical_flow super_resolution)
MODULES := bioinspired optflow rgbd superres tracking ximgproc

HEADERS := $(wildcard $(STAGE)/include/oclshim/*.hpp $(STAGE)/include/oclshim/o*/*.hpp)
THEIRS := -isystem $(OUT)/generated $(addprefix -isystem ,$(wildcard $(TREE)/modules/*/include)) \
	$(MODULES:%=-isystem $(TREE)/contrib/modules/%/include) -isystem /usr/include/opencv4
COMPILE = $(CXX) -std=c++11 -w -ffunction-sections -fdata-sections $(THEIRS) -DCL_TARGET_OPENCL_VERSION=120 \
	$(if $(filter contrib/%,$*),-D__OPENCV_BUILD) -I$(TREE)/$(*D) -c $< -o $@
# These are installed without their -dev packages, and so are named in full.
CORE = $(shell objdump -p "$$($(CXX) -print-file-name=libopencv_core.so)" | awk '/SONAME/ {print $$2}')
LIBS = -Wl,--gc-sections $(foreach module,video flann,-l:$(subst core,$(module),$(CORE))) -lopencv_imgproc -lopencv_core -pthread
PORTED_LIBS = -L$(STAGE)/lib -loclshim -Wl,-rpath,$(abspath $(STAGE))/lib $(LIBS)
COMMON := $(OUT)/workloads.o $(HELPERS:%=$(OUT)/stock/%.o) $(MODULES:%=$(OUT)/generated/opencl_kernels_%.o)

.PHONY: ports newer
.SECONDARY:

# The sources must be there before the rules that name them are read.
test:
	@./install.sh
	@./fetch.sh $(TREE)
	@$(MAKE) --no-print-directory -s ports newer

ports: $(foreach kind,stock ported,$(OUT)/$(kind)/modules $(OUT)/$(kind)/sample) $(COMPILED_ONLY:%=$(OUT)/ported/%.o)
	@$(ROOT)/scripts/with-driver.sh $(DRIVER) ./compare.sh $(OUT)
	@echo "$(words $(RUN) $(SAMPLE)) files ran on OpenCV $$(dpkg-query -W -f '$${Version}' libopencv-core-dev)," \
		"and $(words $(COMPILED_ONLY)) more only compiled"

newer:
	@./newer.sh $(DOWNLOADS) $(abspath $(OUT))

$(OUT)/stock/modules: $(RUN:%=$(OUT)/stock/%.o) $(COMMON)
$(OUT)/ported/modules: $(RUN:%=$(OUT)/ported/%.o) $(COMMON)
$(OUT)/stock/sample: $(OUT)/stock/$(SAMPLE).o $(OUT)/window.o
$(OUT)/ported/sample: $(OUT)/ported/$(SAMPLE).o $(OUT)/window.o

$(OUT)/stock/modules $(OUT)/stock/sample:
	$(CXX) $^ -o $@ $(LIBS)

$(OUT)/ported/modules $(OUT)/ported/sample:
	$(CXX) $^ -o $@ $(PORTED_LIBS)

GENERATED := $(OUT)/generated/cvconfig.h $(MODULES:%=$(OUT)/generated/opencl_kernels_%.cpp)

$(OUT)/stock/%.o: $(TREE)/%.cpp | $(GENERATED)
	@mkdir -p $(@D)
	$(COMPILE)

$(OUT)/ported/%.o: $(OUT)/ported/%.cpp $(HEADERS) | $(GENERATED)
	$(COMPILE) -I$(STAGE)/include

$(OUT)/ported/%.cpp: $(TREE)/%.cpp $(MIGRATE)
	@mkdir -p $(@D)
	cp $< $@
	$(MIGRATE) -I $(<D) $@ >/dev/null

$(OUT)/workloads.o $(OUT)/window.o: $(OUT)/%.o: %.cpp result.hpp | $(GENERATED)
	$(CXX) $(CXXFLAGS) $(THEIRS) -isystem $(TREE)/contrib/modules -D__OPENCV_BUILD -c $< -o $@

$(OUT)/generated/%.o: $(OUT)/generated/%.cpp | $(GENERATED)
	$(COMPILE)

# OpenCV's own script makes the *_oclsrc objects.
$(OUT)/generated/opencl_kernels_%.cpp:
	@mkdir -p $(@D)
	cmake -DMODULE_NAME=$* -DCL_DIR=$(TREE)/contrib/modules/$*/src/opencl -DOUTPUT=$(abspath $@) -P $(TREE)/cmake/cl2cpp.cmake

# Debian's settings, less the libraries that these files can do without.
$(OUT)/generated/cvconfig.h:
	@mkdir -p $(@D)
	touch $(@D)/cv_cpu_config.h
	grep -vE 'HAVE_(EIGEN|TBB|OPENGL)' "$$(dpkg-query -L libopencv-core-dev | grep '/cvconfig.h$$')" >$@
