include ../support/suite.mk

# The suites whose programs `memcheck` runs.
CHECKED ?= api boost cache command layer opencv

.PHONY: long memcheck

build: $(OUT)/stress $(MOCK)

test: build
	$(OUT)/stress
	./memcheck.sh $(OUT)/stress --driver mock leak_nothing

long: build
	rm -f $(OUT)/figures.txt
	TEST_LONG=1 $(OUT)/stress; status=$$?; cat $(OUT)/figures.txt; exit $$status

memcheck: $(CHECKED:%=memcheck-%)

# On the test driver: real ones have faults of their own, and their compilers crawl under Valgrind.
memcheck-%:
	$(MAKE) -C ../suites/$* build
	./memcheck.sh $(SHARED)/$*/$* --driver mock

$(OUT)/stress: $(OUT)/together.o $(HARNESS)
	$(CXX) $^ -o $@ $(OCLSHIM) -lOpenCL -lpthread
