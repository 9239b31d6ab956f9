# `make dist` builds a static program for each machine, against Debian 12's libraries whatever the
# host has. It calls make again with SELF_CONTAINED=1, which turns the usual rules to that end.

DIST := build/dist
DIST_MACHINES := x86_64 aarch64
debian_arch = $(if $(filter aarch64,$(1)),arm64,amd64)

.PHONY: dist $(DIST_MACHINES:%=dist-%)

# One machine after the other, because both bundle the same page.
dist:
	@set -e; for machine in $(DIST_MACHINES); do $(MAKE) --no-print-directory dist-$$machine; done

$(DIST_MACHINES:%=dist-%): dist-%: check-dist-packages
	@$(MAKE) $(JOBS) SELF_CONTAINED=1 MACHINE=$* BUILD=$(DIST)/$* \
		SYSROOT=$(CURDIR)/$(DIST)/$*/debian/root $(DIST)/flamelog-$* $(DIST)/flamelog-$*.licences

$(DIST)/%/debian/packages: packaging/fetch.sh packaging/dist/packages.txt
	$(call say,FETCH,$(@D))$< $(call debian_arch,$*) $(@D) \
		$$(sed -n 's/^\(linked\|beside\) //p' packaging/dist/packages.txt)

ifdef SELF_CONTAINED
LIBRARIES := $(BUILD)/libraries
WRAPPED := __open_nocancel newterm X509_get_default_cert_file X509_get_default_cert_dir

override CC := $(CLANG) --target=$(MACHINE)-linux-gnu --sysroot=$(SYSROOT)
override CPPFLAGS := -DSELF_CONTAINED -isystem $(LIBRARIES)/include
override CFLAGS := $(filter-out -g,$(CFLAGS)) -fPIE
override LDFLAGS := -static-pie -fuse-ld=lld -L$(LIBRARIES)/lib \
	-Wl,--gc-sections,--strip-debug,--build-id=sha1 $(WRAPPED:%=-Wl,--wrap=%)
LDLIBS += -ldebuginfod -lcurl -lssl -lcrypto -lbz2

check-packages: $(LIBRARIES)/lib/libdebuginfod.a

$(LIBRARIES)/lib/libdebuginfod.a: packaging/dist/libraries.sh $(BUILD)/debian/packages
	$(call say,LIBS,$(LIBRARIES))CC='$(CC)' MACHINE=$(MACHINE) \
		$< $(BUILD)/debian/source $(SYSROOT) $(LIBRARIES)

# Unpacked headers keep their old dates, so the compiler's lists would not show a new fetch.
$(OBJECTS) $(BUILD)/packaging/dist/self_contained.o: $(BUILD)/debian/packages
$(BUILD)/packaging/dist/self_contained.o: private LANGUAGE += -Wa,-I$(SYSROOT)
$(BUILD)/flamelog: $(BUILD)/packaging/dist/self_contained.o $(LIBRARIES)/lib/libdebuginfod.a

$(DIST)/flamelog-$(MACHINE): $(BUILD)/flamelog
	$(call say,COPY,$@)install $< $@

$(DIST)/flamelog-$(MACHINE).licences: packaging/dist/licences.sh $(BUILD)/debian/packages \
		$(if $(filter 0,$(WEB)),,node_modules/.package-lock.json)
	$(call say,TEXT,$@)$< $(BUILD)/debian $$(sed -n 's/^linked //p' packaging/dist/packages.txt) >$@
ifneq ($(WEB),0)
	@{ printf '\n======== uPlot, from npm, in the web page ========\n\n'; cat node_modules/uplot/LICENSE; } >>$@
endif

-include $(BUILD)/packaging/dist/self_contained.d
endif
