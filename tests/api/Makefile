include ../support/suite.mk

CASES := $(patsubst %.cpp,$(OUT)/%.o,$(wildcard *.cpp))

build: $(OUT)/api $(MOCK)

test: build
	$(OUT)/api

$(OUT)/api: $(CASES) $(HARNESS)
	$(CXX) $^ -o $@ $(OCLSHIM) -lOpenCL -lpthread
