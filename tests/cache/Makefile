include ../support/suite.mk

build: $(OUT)/cache $(OUT)/interpose.so $(MOCK)

test: build
	$(OUT)/cache

# One translation unit for all the files, since the standard headers take most of the time.
$(OUT)/cases.o: $(wildcard *.cpp)
	@mkdir -p $(@D)
	printf '#include "%s"\n' $(wildcard *.cpp) | $(CXX) $(CPPFLAGS) $(CXXFLAGS) -x c++ -c - -o $@

$(OUT)/cache: $(OUT)/cases.o $(HARNESS)
	$(CXX) $^ -o $@ $(OCLSHIM) -lOpenCL -lpthread

$(OUT)/interpose.so: interpose.c
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) -shared -fPIC $< -o $@
