include ../../support/suite.mk

SERVERS := valkey-server=9.1.0 minio-server=2025.01.20.14.49.07 openssl=3

.PHONY: servers

build: $(OUT)/remote $(MOCK) servers

test: build
	$(OUT)/remote

servers:
	@mkdir -p $(OUT)
	folder=$$($(ROOT)/scripts/fetch-conda.sh remote-stores $(SERVERS)) && ln -sfn "$$folder" $(OUT)/servers

$(OUT)/remote: $(OUT)/together.o $(HARNESS)
	$(CXX) $^ -o $@ $(OCLSHIM) -lOpenCL -lpthread
