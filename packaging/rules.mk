# `make install`, and the Debian package that is made from it.

SYSCONFDIR ?= /etc
DEB_ROOT := $(BUILD)/deb/debian/flamelog
SHARE = $(DESTDIR)$(PREFIX)/share
UNITS = $(DESTDIR)$(PREFIX)/lib/systemd/system
SERVICES := flamelog flamelog-ship
GENERATOR = $(DESTDIR)$(PREFIX)/lib/systemd/system-generators/flamelog
USERS = $(DESTDIR)$(PREFIX)/lib/sysusers.d/flamelog.conf
CONFIGS = $(DESTDIR)$(SYSCONFDIR)

.PHONY: install uninstall deb

$(BUILD)/flamelog.1: packaging/manual.sh $(BUILD)/flamelog
	$(call say,MAN,$@)$^ >$@

install: $(BUILD)/flamelog $(BUILD)/flamelog.1
	install -D -m 755 $< $(DESTDIR)$(PREFIX)/bin/flamelog
	install -D -m 644 -t $(SHARE)/man/man1 $(BUILD)/flamelog.1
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

deb: $(BUILD)/flamelog $(BUILD)/flamelog.1
	@rm -rf $(BUILD)/deb
	@umask 022 && $(MAKE) -s install DESTDIR=$(DEB_ROOT) PREFIX=/usr SYSCONFDIR=/etc \
		ZSH_FOLDER=vendor-completions
	$(call say,DEB,$(BUILD))packaging/deb.sh $(BUILD)/deb $(BUILD)
