include ../../support/suite.mk

OPENCV ?= -isystem /usr/include/opencv4
OLDEST ?= c++11
MIGRATE := $(STAGE)/share/oclshim/migrate_opencv.py
LIBS := $(OCLSHIM) -lOpenCL -lpthread
HEADERS := $(wildcard $(STAGE)/include/oclshim/*.hpp $(STAGE)/include/oclshim/o*/*.hpp) $(STAGE)/include/oclshim.h
STRICT := $(WARNINGS) -Wpedantic -Wshadow -Wconversion -Wold-style-cast -I$(STAGE)/include $(OPENCV)

# Each header is compiled alone as C++11. The two public ones, which include all the others, are also compiled as C++20.
PARTS := $(patsubst $(STAGE)/include/oclshim/%.hpp,%,$(wildcard $(STAGE)/include/oclshim/ocl/*.hpp))
TWICE := $(patsubst %,$(OUT)/twice/%.11,ocl opencv $(PARTS)) $(patsubst %,$(OUT)/twice/%.20,ocl opencv)

CHECKS := $(OUT)/signatures.txt $(OUT)/names.txt

build: $(addprefix $(OUT)/,opencv beside real ours repeat limited plugin.so k.spir k.spv clang.ok misuse.ok) $(MOCK) \
	$(CHECKS) $(TWICE)

test: build
	@cat $(CHECKS)
	@echo "$(words $(TWICE)) headers and standards link from two translation units"
	python3 -B migration.py $(MIGRATE)
	$(OUT)/opencv
	$(OUT)/beside

# These cases have neither OpenCV's headers nor its library.
$(OUT)/opencv: $(addprefix $(OUT)/,compare.o classes.o batch.o) $(HARNESS)
	$(CXX) $^ -o $@ $(LIBS)

$(OUT)/beside $(OUT)/real $(OUT)/ours: %: %.o $(HARNESS)
	$(CXX) $^ -o $@ $(LIBS) -lopencv_core -ldl

$(OUT)/repeat: $(OUT)/repeat.o
	$(CXX) $^ -o $@ $(OCLSHIM)

# No exceptions, and the code for OpenCV 4.2. conda-forge's 4.2 has no OpenCL, so that code is run on this one.
$(OUT)/limited: limited.cpp
	@mkdir -p $(@D)
	$(CXX) -std=c++11 $(STRICT) -MMD -MP -fno-exceptions -DOCLSHIM_OPENCV_VERSION=40200 $< -o $@ $(OCLSHIM) -lopencv_core

# The plug-in exports only `use`, since exported inline variables would stop dlclose from unloading it.
$(OUT)/plugin.so: plugin.cpp
	@mkdir -p $(@D)
	echo '{ global: use; local: *; };' >$@.map
	$(CXX) $(CPPFLAGS) $(OPENCV) $(CXXFLAGS) -shared -fPIC -Wl,--version-script=$@.map $< -o $@ $(OCLSHIM) -lopencv_core

$(OUT)/beside: $(OUT)/dropin.o $(OUT)/bundle.o
$(OUT)/beside.o $(OUT)/dropin.o $(OUT)/bundle.o: CPPFLAGS += $(OPENCV)

$(OUT)/real.o $(OUT)/ours.o: $(OUT)/%.o: scenarios.cpp
	@mkdir -p $(@D)
	$(CXX) $(CPPFLAGS) $(OPENCV) $(CXXFLAGS) $(if $(filter real,$*),-DREAL_OPENCV) -c $< -o $@

$(OUT)/k.spir: k.cl
	@mkdir -p $(@D)
	clang-15 -cl-std=CL1.2 -target spir64 -O0 -Xclang -no-opaque-pointers -emit-llvm -c $< -o $@

$(OUT)/k.spv: $(OUT)/k.spir
	llvm-spirv-15 --spirv-max-version=1.0 $< -o $@

$(CHECKS): $(OUT)/%.txt: %.py signatures.py $(HEADERS)
	@mkdir -p $(@D)
	python3 -B $< $(OPENCV) >$(OUT)/$*.cpp 2>$@.new || { cat $@.new; exit 1; }
	$(CXX) -std=c++17 $(WARNINGS) -I$(STAGE)/include $(OPENCV) -fsyntax-only $(OUT)/$*.cpp
	mv $@.new $@

# The compile-time checks alone. tests/apps/opencv/newer.sh runs them against other releases of OpenCV.
.PHONY: headers
headers: $(CHECKS) $(OUT)/misuse.ok
	echo '#include <oclshim/opencv.hpp>' | $(CXX) -std=$(OLDEST) $(STRICT) -x c++ -fsyntax-only -
	$(CXX) $(filter-out -MMD -MP,$(CPPFLAGS)) $(OPENCV) $(CXXFLAGS) -fsyntax-only beside.cpp dropin.cpp bundle.cpp
	@cat $(CHECKS)

# What an old release of OpenCV can check. The package suite runs this.
.PHONY: old-headers
old-headers: $(OUT)/misuse.ok
	$(CXX) -std=c++11 $(STRICT) -fsyntax-only limited.cpp

# edited.cpp is only half moved to oclshim. It must give exactly this error, and not silently use OpenCV's Kernel.
$(OUT)/misuse.ok: edited.cpp $(MIGRATE) $(HEADERS)
	@mkdir -p $(@D)
	cp $< $(OUT)/edited.cpp && $(MIGRATE) $(OUT)/edited.cpp >/dev/null
	LC_ALL=C $(CXX) -std=c++17 $(STRICT) -fsyntax-only $(OUT)/edited.cpp 2>&1 | \
		grep 'error' >$@.new; test "$$(cut -d ' ' -f 2- $@.new)" = "error: reference to 'Kernel' is ambiguous" || { cat $@.new; exit 1; }
	touch $@

# A header that defines anything twice fails to link with a second copy of its own object.
$(TWICE): $(OUT)/twice/%: $(HEADERS)
	@mkdir -p $(@D)
	echo '#include <oclshim/$(basename $*).hpp>' | \
		$(CXX) -std=c++$(subst .,,$(suffix $*)) $(STRICT) -fPIC -x c++ -c - -o $@.o
	cp $@.o $@.again.o
	$(CXX) -shared -Wl,--no-undefined $@.o $@.again.o -o $@ $(OCLSHIM) $(if $(findstring opencv,$*),-lopencv_core)

$(OUT)/clang.ok: $(HEADERS)
	@mkdir -p $(@D)
	echo '#include <oclshim/opencv.hpp>' | clang++-15 -std=c++14 $(STRICT) -x c++ -fsyntax-only -
	touch $@
