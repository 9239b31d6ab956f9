# `make install`, the packages that are made from it, and the container image.

SYSCONFDIR ?= /etc
CONTAINER_TOOL ?= podman
# The name in deploy/'s manifests. Without its first part, a node would look for it in a public registry.
LOCAL_IMAGE := localhost/flamelog
IMAGE ?= $(LOCAL_IMAGE)
MANIFESTS := daemonset metrics fleet
PROGRAM := $(BUILD)/flamelog
RUNNABLE := $(PROGRAM)
MANUAL := $(BUILD)/flamelog.1
SHARE = $(DESTDIR)$(PREFIX)/share
UNITS = $(DESTDIR)$(PREFIX)/lib/systemd/system
SERVICES := flamelog flamelog-ship flamelog-maintain
GENERATOR = $(DESTDIR)$(PREFIX)/lib/systemd/system-generators/flamelog
USERS = $(DESTDIR)$(PREFIX)/lib/sysusers.d/flamelog.conf
CONFIGS = $(DESTDIR)$(SYSCONFDIR)

.PHONY: install uninstall deb rpm image

$(MANUAL): packaging/manual.sh $(RUNNABLE)
	$(call say,MAN,$@)$^ >$@

install: $(PROGRAM) $(MANUAL)
	install -D -m 755 $< $(DESTDIR)$(PREFIX)/bin/flamelog
	install -D -m 644 -t $(SHARE)/man/man1 $(MANUAL)
	install -D -m 644 -t $(SHARE)/doc/flamelog README.md CHANGELOG.md
	install -D -m 644 -t $(SHARE)/doc/flamelog/docs docs/*
	install -D -m 644 packaging/completion.bash $(SHARE)/bash-completion/completions/flamelog
	install -D -m 644 packaging/completion.zsh $(SHARE)/zsh/$(or $(ZSH_FOLDER),site-functions)/_flamelog
	install -D -m 644 packaging/flamelog.sysusers $(USERS)
	install -D -m 755 packaging/generator.sh $(GENERATOR)
	set -e; for name in $(SERVICES); do \
		sed 's|@PREFIX@|$(PREFIX)|; s|@SYSCONFDIR@|$(SYSCONFDIR)|' packaging/$$name.service | \
			install -D -m 644 /dev/stdin $(UNITS)/$$name.service; \
		[ -e $(CONFIGS)/$$name.conf ] || install -D -m 644 -t $(CONFIGS) packaging/$$name.conf; \
	done

# The config files and the archive stay.
uninstall:
	rm -rf $(DESTDIR)$(PREFIX)/bin/flamelog $(SERVICES:%=$(UNITS)/%.service) $(GENERATOR) $(USERS) \
		$(addprefix $(SHARE)/,doc/flamelog man/man1/flamelog.1 bash-completion/completions/flamelog \
		zsh/site-functions/_flamelog)

# The packages hold the self-contained program, so that one package serves every release of a
# distribution. The man page and the version come from the program that runs on this host.
HOST_MACHINE := $(shell uname -m)
PACKAGED := $(DIST)/flamelog-$(MACHINE)
PACKAGED_VERSION = "$$($(DIST)/flamelog-$(HOST_MACHINE) --version | cut -d' ' -f2)"
stage = umask 022 && $(MAKE) -s install DESTDIR=$(1) PREFIX=/usr SYSCONFDIR=/etc PROGRAM=$(PACKAGED) \
	RUNNABLE=$(DIST)/flamelog-$(HOST_MACHINE) MANUAL=$(DIST)/flamelog.1 $(2) && \
	install -m 644 $(PACKAGED).licences $(1)/usr/share/doc/flamelog/licences

deb rpm: dist-$(HOST_MACHINE) dist-$(MACHINE)

deb:
	@rm -rf $(BUILD)/deb
	@$(call stage,$(BUILD)/deb/debian/flamelog,ZSH_FOLDER=vendor-completions)
	$(call say,DEB,$(BUILD))packaging/deb.sh $(BUILD)/deb $(BUILD) $(PACKAGED_VERSION) \
		$(call debian_arch,$(MACHINE))

rpm: check-rpm-packages
	@rm -rf $(BUILD)/rpm
	@$(call stage,$(BUILD)/rpm/root)
	$(call say,RPM,$(BUILD))packaging/rpm.sh $(BUILD)/rpm $(BUILD) $(PACKAGED_VERSION) $(MACHINE)

image: dist-$(MACHINE)
	@cat $(DIST)/$(MACHINE)/debian/root/usr/share/ca-certificates/mozilla/*.crt \
		>$(DIST)/$(MACHINE)/ca-certificates.crt
	$(call say,IMAGE,$(IMAGE))$(CONTAINER_TOOL) build --quiet --tag $(IMAGE) -f deploy/Containerfile \
		--platform linux/$(call debian_arch,$(MACHINE)) --build-arg MACHINE=$(MACHINE) .
	$(call say,YAML,$(BUILD)/deploy)mkdir -p $(BUILD)/deploy && for name in $(MANIFESTS); do \
		sed 's|image: $(LOCAL_IMAGE)$$|image: $(IMAGE)|' deploy/$$name.yaml >$(BUILD)/deploy/$$name.yaml || exit; \
	done
