include ../../support/suite.mk

.PHONY: servers

build: $(OUT)/remote $(MOCK) servers

test: build
	$(OUT)/remote

servers:
	./install-servers.sh $(STAGE)/bin/oclshim $(OUT)/servers

$(OUT)/remote: $(OUT)/together.o $(HARNESS)
	$(CXX) $^ -o $@ $(OCLSHIM) -lOpenCL -lpthread
