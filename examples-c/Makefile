# Builds the examples against an installed oclshim: by default, the copy that `make demo` stages.

PREFIX ?= ../build/stage
OUT ?= ../build/examples

PKG_CONFIG := PKG_CONFIG_PATH="$(PREFIX)/lib/pkgconfig" pkg-config
EXAMPLES := $(patsubst %.c,$(OUT)/%,$(wildcard *.c))

.PHONY: all demo
all: $(EXAMPLES)

$(OUT)/%: %.c common.h
	@mkdir -p $(OUT)
	@$(CC) -std=c99 -Wall -Wextra -Werror $< -o $@ $(shell $(PKG_CONFIG) --cflags --libs oclshim) -lOpenCL \
		"-Wl,-rpath,$(abspath $(PREFIX))/lib"

demo: all
	@echo "Platforms and devices:"
	@$(OUT)/platforms
	@echo "One process builds kernels/scale.cl, runs it and writes it:"
	@$(OUT)/build_and_write kernels/scale.cl $(OUT)/scale.blob >$(OUT)/built.txt && cat $(OUT)/built.txt
	@echo "A second process reads it and runs it:"
	@$(OUT)/read_and_run $(OUT)/scale.blob >$(OUT)/read.txt && cat $(OUT)/read.txt
	@cmp $(OUT)/built.txt $(OUT)/read.txt && echo "Both got the same answer."
