include ../../support/suite.mk

build:

# The wheel is packed from the staged files, so nothing is compiled.
test:
	$(ROOT)/scripts/packages.sh wheel-test
	../doors/fetch-loaders.sh $(OUT)/loaders
	rm -f $(OUT)/*.whl
	$(ROOT)/scripts/dist-wheel.sh $(STAGE) linux_$$(uname -m) $(OUT) >/dev/null
	$(SUPPORT)/run-cases.sh wheel.sh
