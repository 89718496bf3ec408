include ../../support/suite.mk

$(OUT)/together.o: CPPFLAGS += -DCL_USE_DEPRECATED_OPENCL_1_1_APIS

build: $(OUT)/layer $(OUT)/libcounting_layer.so $(OUT)/opencv_pipeline $(OUT)/boost_sort $(MOCK)

test: build
	$(OUT)/layer

$(OUT)/layer: $(OUT)/together.o $(HARNESS)
	$(CXX) $^ -o $@ $(OCLSHIM) -lOpenCL -lpthread -ldl

$(OUT)/libcounting_layer.so: $(SUPPORT)/counting_layer.c
	@mkdir -p $(@D)
	$(CC) $(CPPFLAGS) $(CFLAGS) -shared -fPIC $< -o $@

$(OUT)/opencv_pipeline: clients/opencv_pipeline.cpp
	@mkdir -p $(@D)
	$(CXX) $(CXXFLAGS) -isystem /usr/include/opencv4 $< -o $@ -lopencv_imgproc -lopencv_core

$(OUT)/boost_sort: clients/boost_sort.cpp
	@mkdir -p $(@D)
	$(CXX) $(CXXFLAGS) -DCL_TARGET_OPENCL_VERSION=300 $< -o $@ -lOpenCL
