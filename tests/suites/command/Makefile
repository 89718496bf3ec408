include ../../support/suite.mk

build: $(OUT)/command $(MOCK)

test: build
	$(OUT)/command

$(OUT)/command: $(OUT)/together.o $(HARNESS)
	$(CXX) $^ -o $@ $(OCLSHIM) -lOpenCL -lpthread
