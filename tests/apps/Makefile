# Other people's programs, which are too slow for `make test`. Run `make apps` or `make piglit` in the top folder.
include ../support/suite.mk

build: $(OUT)/libcounting_layer.so

test: build
	@$(ROOT)/scripts/packages.sh apps
	@$(ROOT)/scripts/drivers.sh $(or $(DRIVERS),pocl pocl7)
	@python3 -B run.py --apps $(APPS) --drivers $(DRIVERS)

.PHONY: piglit
piglit: build
	@$(ROOT)/scripts/packages.sh piglit
	@$(ROOT)/scripts/drivers.sh $(or $(DRIVERS),pocl pocl7)
	@python3 -B piglit.py --drivers $(or $(DRIVERS),pocl pocl7) --only "$(ONLY)"

$(OUT)/libcounting_layer.so: $(SUPPORT)/counting_layer.c
	@mkdir -p $(@D)
	$(CC) $(CPPFLAGS) $(CFLAGS) -shared -fPIC $< -o $@
