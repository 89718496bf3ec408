include ../../support/suite.mk

build: $(MOCK)

test: build
	$(SUPPORT)/run-cases.sh gate.sh
