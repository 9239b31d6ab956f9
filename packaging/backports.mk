# Debian 11's libbpf and bpftool are too old, and so are the kernel headers that libbpf needs. There
# the build takes Debian 12's, without installing them, and links libbpf statically.

BACKPORTS := build/backports
BPFTOOL := $(BACKPORTS)/bpftool
BACKPORT_FLAGS := -isystem $(BACKPORTS)/include

ifndef SELF_CONTAINED
override CPPFLAGS += $(BACKPORT_FLAGS)
LDLIBS := $(LDLIBS:-lbpf=$(BACKPORTS)/libbpf.a)
endif

check-packages: $(BPFTOOL)

$(BPFTOOL): packaging/backports.sh packaging/fetch.sh
	$(call say,FETCH,$(@D))$< $(@D)
