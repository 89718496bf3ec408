# Real applications, too slow for `make test`: `make apps` in the top folder. APPS and DRIVERS pick some.
include ../support/suite.mk

build: $(OUT)/libcounting_layer.so

test: build
	@$(ROOT)/scripts/packages.sh apps
	@$(ROOT)/scripts/drivers.sh $(or $(DRIVERS),pocl pocl7)
	@python3 -B run.py --apps $(APPS) --drivers $(DRIVERS)

$(OUT)/libcounting_layer.so: $(SUPPORT)/counting_layer.c
	@mkdir -p $(@D)
	$(CC) $(CPPFLAGS) $(CFLAGS) -shared -fPIC $< -o $@
