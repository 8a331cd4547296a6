# libscitsopcua.so and the simulator. open62541 1.4 is the system's, or is copied from the unpacked
# Debian tree TREE.
OUT ?= ../../artifacts/opcua
CFLAGS ?= -O2 -g
flags = -std=c11 -D_GNU_SOURCE -Wall -Wextra -Wshadow -fvisibility=hidden \
	-fstack-protector-strong $(CFLAGS)
libraries = -lopen62541

ifneq ($(TREE),)
flags += -isystem "$(TREE)/usr/include"
copies = $(OUT)/libopen62541.so.1.4
# The old kind of run path also serves the libraries that open62541 needs.
libraries = $(copies) -Wl,-rpath-link,$(OUT),--disable-new-dtags,-rpath,'$$ORIGIN'
endif

all: $(OUT)/libscitsopcua.so $(OUT)/scits-opcua-simulator

# Each is written under another name first, because a running program may have the old one mapped.
link = mkdir -p $(OUT) && $(CC) $(flags) $(1) -o $@.new $(filter %.c,$^) $(LDFLAGS) \
	$(libraries) -lpthread -lm && mv $@.new $@

$(OUT)/libscitsopcua.so: $(wildcard *.[ch]) Makefile $(copies)
	$(call link,-shared -fPIC)

$(OUT)/scits-opcua-simulator: $(wildcard simulator/*.[ch]) Makefile $(copies)
	$(call link)

$(OUT)/libopen62541.so.1.4:
	mkdir -p $(OUT) && from="$(TREE)/usr/lib/$$(uname -m)-linux-gnu" && \
	  cp "$$from"/libmbedcrypto.so.?? "$$from"/libmbedx509.so.? $(OUT) && \
	  cp "$$from/$(@F)" $@.new && mv $@.new $@

.PHONY: all
