include ../../support/suite.mk

build: $(OUT)/run_sample $(MOCK)

test: build
	$(SUPPORT)/run-cases.sh read.sh

$(OUT)/run_sample: run_sample.c
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) -I$(STAGE)/include -I$(ROOT)/examples-c -MMD -MP $< -o $@ $(OCLSHIM) -lOpenCL
