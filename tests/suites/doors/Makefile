include ../../support/suite.mk

LOADERS := $(OUT)/loaders/cuda/libOpenCL.so.1
APPS := $(addprefix $(OUT)/app-,opening linked forwarded runpath rpath linked-shared linked-static \
	forwarded-shared forwarded-static)
RPATH := '-Wl,-rpath,$$ORIGIN/../../stage/lib'
FORWARDER := -L$(STAGE)/lib -loclshim-opencl $(RPATH)
STATIC := $(STAGE)/lib/liboclshim.a -Wl,--exclude-libs,liboclshim.a -lpthread -lm
CPPFLAGS += -I$(OUT)

.PHONY: layer-suite
build: $(OUT)/doors $(APPS) $(LOADERS) $(OUT)/librecording.so $(OUT)/libnesting.so $(OUT)/libhiding.so \
	$(MOCK) layer-suite

test: build
	$(OUT)/doors

# The cases run the layer suite's random calls and its client programs.
layer-suite: $(HARNESS) $(MOCK)
	$(MAKE) -C ../layer build

$(LOADERS): fetch-loaders.sh
	./fetch-loaders.sh $(OUT)/loaders
	touch $@

# X(name) for each function of the system's loader.
$(OUT)/functions.inc:
	@mkdir -p $(@D)
	nm -D --defined-only -j "$$($(CC) -print-file-name=libOpenCL.so)" | sed -n 's/^\(cl[A-Za-z0-9]*\).*/X(\1)/p' >$@

$(OUT)/together.o $(OUT)/librecording.so: $(OUT)/functions.inc

$(OUT)/doors: $(OUT)/together.o $(HARNESS)
	$(CXX) $^ -o $@ -lpthread -ldl

$(OUT)/lib%.so: helpers/%.c
	@mkdir -p $(@D)
	$(CC) $(CPPFLAGS) $(CFLAGS) -shared -fPIC $< -o $@ -ldl $(LINK)

$(OUT)/libnesting.so $(OUT)/app-linked: LINK = -DLINKED -lOpenCL
$(OUT)/app-forwarded: LINK = -DLINKED $(FORWARDER)
$(OUT)/app-runpath: LINK = -DLINKED -lOpenCL '-Wl,--enable-new-dtags,-rpath,$$ORIGIN/loaders/cuda'
$(OUT)/app-rpath: LINK = -DLINKED -lOpenCL '-Wl,--disable-new-dtags,-rpath,$$ORIGIN/loaders/cuda'
$(OUT)/app-linked-shared: LINK = -DLINKED -DLIBRARY -lOpenCL $(OCLSHIM)
$(OUT)/app-linked-static: LINK = -DLINKED -DLIBRARY -lOpenCL $(STATIC)
$(OUT)/app-forwarded-shared: LINK = -DLINKED -DLIBRARY $(FORWARDER) $(OCLSHIM)
$(OUT)/app-forwarded-static: LINK = -DLINKED -DLIBRARY $(FORWARDER) $(STATIC)
$(OUT)/app-linked-static $(OUT)/app-forwarded-static: $(STAGE)/lib/liboclshim.a

$(APPS): helpers/app.c
	@mkdir -p $(@D)
	$(CC) $(CPPFLAGS) $(CFLAGS) $< -o $@ $(LINK) -ldl
