# Compiles each bpf/programs/NAME.bpf.c and wraps it in a libbpf skeleton, $(SKEL)/NAME.skel.h.

SKEL := skel/$(MACHINE)
BPF_SOURCES := $(wildcard bpf/programs/*.bpf.c)
SKELETONS := $(BPF_SOURCES:bpf/programs/%.bpf.c=$(SKEL)/%.skel.h) $(SKEL)/sample_basic.skel.h

BPF_ARCH := $(if $(filter aarch64,$(MACHINE)),arm64,x86)
BPF_FLAGS := -target bpf -mcpu=v3 -std=gnu11 -O2 -g -Wall -Werror -iquote . $(BACKPORT_FLAGS) \
	-D__TARGET_ARCH_$(BPF_ARCH) -idirafter $(SYSROOT)/usr/include/$(MACHINE)-linux-gnu

# Named here so that make keeps them between runs.
.SECONDARY: $(BPF_SOURCES:bpf/programs/%.c=$(SKEL)/%.o) $(SKEL)/sample_basic.bpf.o

VISITOR := $(SKEL)/waits.bpf.o tidy/bpf/programs/waits.bpf.c

# One build of the visitor serves every kernel.
$(VISITOR): BPF_FLAGS += -DBASIC_BPF=1 -DVISITS_TASKS=1

# Each runtime's program is part of the sampler and of the visitor.
$(SKEL)/sample.bpf.o $(SKEL)/sample_basic.bpf.o tidy/bpf/programs/sample.bpf.c $(VISITOR): \
	BPF_FLAGS += $(addprefix -include ,$(wildcard bpf/runtimes/*/unwinder.h))

$(SKEL)/%.bpf.o: bpf/programs/%.bpf.c | check-packages
	@mkdir -p $(@D)
	$(call say,BPF,$<)$(CLANG) $(BPF_FLAGS) -MMD -MP -c $< -o $@

# The sampler once more, with only what Linux 5.10 has. See bpf/kernel/features.h.
$(SKEL)/sample_basic.bpf.o: bpf/programs/sample.bpf.c | check-packages
	@mkdir -p $(@D)
	$(call say,BPF,$@)$(CLANG) $(BPF_FLAGS) -DBASIC_BPF=1 -MMD -MP -c $< -o $@

# Linking drops the DWARF, which only the build needs.
$(SKEL)/%.skel.h: $(SKEL)/%.bpf.o
	$(call say,SKEL,$@)$(BPFTOOL) gen object $(@:.h=.o) $< && \
		$(BPFTOOL) gen skeleton $(@:.h=.o) name $*_bpf >$@

-include $(wildcard $(SKEL)/*.d)
