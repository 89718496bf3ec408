include ../support/suite.mk

CASES := $(patsubst %.cpp,$(OUT)/%.o,$(wildcard *.cpp))

build: $(OUT)/command $(MOCK)

test: build
	$(OUT)/command

$(OUT)/command: $(CASES) $(HARNESS)
	$(CXX) $^ -o $@ $(OCLSHIM) -lOpenCL -lpthread
