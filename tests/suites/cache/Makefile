include ../../support/suite.mk

build: $(OUT)/cache $(OUT)/interpose.so $(MOCK)

test: build
	$(OUT)/cache

$(OUT)/cache: $(OUT)/together.o $(HARNESS)
	$(CXX) $^ -o $@ $(OCLSHIM) -lOpenCL -lpthread

$(OUT)/interpose.so: interpose.c
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) -shared -fPIC $< -o $@
