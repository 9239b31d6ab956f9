# `make` builds build/flamelog, and installs nothing. docs/development.md lists the other targets.

PREFIX ?= /usr/local
BUILD ?= build
MACHINE ?= $(shell uname -m)
IS_DEBIAN_11 := $(shell grep -s '^VERSION_CODENAME=bullseye' /etc/os-release)
# Its default clang, 11, cannot compile BPF's atomic operations.
LLVM_SUFFIX := $(if $(IS_DEBIAN_11),-16)
CLANG ?= clang$(LLVM_SUFFIX)
BPFTOOL ?= $(or $(shell command -v bpftool),/usr/sbin/bpftool)
JOBS := -j$(shell nproc) --no-print-directory

CFLAGS ?= -O2 -g -D_FORTIFY_SOURCE=2 -fstack-protector-strong
WARNINGS := -Wall -Wextra -Werror -Wshadow -Wstrict-prototypes -Wmissing-prototypes \
	-Wno-unused-parameter -Wno-missing-field-initializers
LANGUAGE = -std=gnu11 -D_GNU_SOURCE -iquote . -iquote user -isystem $(SKEL)
LDLIBS := -lbpf -ldw -lelf -lzstd -llzma -lz -lxxhash -liberty -lcapstone -lseccomp -lcap -ljansson \
	-lmicrohttpd -linih -lncursesw -ltinfo -lm -ldl -pthread

# `make V=1` shows the commands.
say = $(if $(V),,@printf '  %-5s %s\n' $(1) $(2); )

SOURCES := $(sort $(shell find symbolizer user -name '*.c'))
OBJECTS := $(SOURCES:%.c=$(BUILD)/%.o)

.PHONY: all clean demo
.DELETE_ON_ERROR:

all: $(BUILD)/flamelog

include $(if $(IS_DEBIAN_11),packaging/backports.mk) packages.mk
include skel/rules.mk user/web/rules.mk packaging/dist/rules.mk packaging/rules.mk

$(BUILD)/%.o: %.c | check-packages
	@mkdir -p $(@D)
	$(call say,CC,$<)$(CC) $(LANGUAGE) $(WARNINGS) $(CPPFLAGS) $(CFLAGS) -MD -MP -c $< -o $@

# After the first build, the compiler's own lists say which objects need which skeleton.
$(filter $(BUILD)/user/record/%,$(OBJECTS)): | $(SKELETONS)
$(BUILD)/user/view/flame/flame_svg.o: user/view/flame/flame.js user/view/flame/label.js

# All but main(), for tests to link with.
$(BUILD)/libflamelog.a: $(filter-out %/main.o,$(OBJECTS))
	$(call say,AR,$@)rm -f $@ && $(AR) qcs $@ $^

$(BUILD)/flamelog: $(OBJECTS)
	$(call say,LINK,$@)$(CC) $(CFLAGS) -Wl,-z,relro,-z,now $(LDFLAGS) $^ $(LDLIBS) -o $@

clean:
	rm -rf $(BUILD) skel/*/

demo: install-demo-packages
	@$(MAKE) $(JOBS) all
	@tests/workloads/demo.sh $(BUILD)/flamelog

-include tests/rules.mk tests/collector/rules.mk $(OBJECTS:.o=.d)
