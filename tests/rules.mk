# Tests, linters and benchmarks. docs/development.md describes them.

# Debian's own Python with its python3-* packages, and three that Debian lacks.
VENV := build/venv
PYTHON := $(VENV)/bin/python -B
PYTEST := $(PYTHON) -m pytest
GUESTS := amd64-5.10 amd64-6.1 amd64-6.12 arm64-5.10 arm64-6.1 arm64-6.12

UNIT_TESTS := $(basename $(wildcard tests/unit/*.c))
FUZZERS := $(basename $(wildcard tests/fuzz/*.c))
TOOLS := $(addprefix $(BUILD)/,tests/tools/inspect $(basename \
	$(filter-out %.bpf.c,$(wildcard tests/bench/*.c))))

# One build serves unit tests and fuzzers.
SANITIZED := $(BUILD)/sanitized
SANITIZED_BUILD := BUILD=$(SANITIZED) CC=$(CLANG) \
	CFLAGS='-O1 -gline-tables-only -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all'

ARM64_ROOT := $(CURDIR)/build/guests/arm64/root
ARM64_BUILD := BUILD=build/arm64 MACHINE=aarch64 SYSROOT=$(ARM64_ROOT) LDFLAGS=-fuse-ld=lld \
	CFLAGS='$(filter-out -g,$(CFLAGS))' \
	CC='$(CLANG) --target=aarch64-linux-gnu --sysroot=$(ARM64_ROOT)'

.PHONY: test-incidents test-long test-fleet-matrix test-runtimes sanitized-programs test test-unit test-fuzz test-cli test-oracles test-fleet test-vm test-dist \
	test-live-beside-others test-live-runtimes guest-amd64 guest-arm64 lint lint-shape lint-scripts lint-page \
	lint-workloads bench soak tools

$(BUILD)/tests/unit/%: LDLIBS += -lcmocka
$(BUILD)/tests/fuzz/%: LDLIBS += -fsanitize=fuzzer
$(addprefix $(BUILD)/,$(UNIT_TESTS) $(FUZZERS)) $(TOOLS): %: %.o $(BUILD)/libflamelog.a
	$(call say,LINK,$@)$(CC) $(CFLAGS) $^ $(LDLIBS) -o $@

$(BUILD)/tests/bench/stackid.bpf.o: tests/bench/stackid.bpf.c
	@mkdir -p $(@D)
	$(call say,BPF,$<)$(CLANG) $(BPF_FLAGS) -MMD -MP -c $< -o $@

$(VENV)/installed: tests/requirements.txt
	$(call say,PIP,$<)/usr/bin/python3 -m venv --system-site-packages $(VENV) && \
		$(VENV)/bin/pip install -q -r $< && touch $@

# Copies the program from the folder $(2) of the package $(1). Installing a server would start it.
take_program = mkdir -p $@.d && (cd $@.d && apt-get download -qq -o APT::Sandbox::User=root $(1) && \
	dpkg -x *.deb .) && cp $@.d/$(2)/$(@F) $@ && rm -r $@.d

build/promtool:
	$(call say,FETCH,$@)apt-get update -qq && $(call take_program,prometheus,usr/bin)

build/clickhouse-server: | build/promtool
	$(call say,FETCH,$@)$(call take_program,clickhouse-server,usr/*bin)

build/pprof: | build/promtool
	$(call say,FETCH,$@)$(call take_program,golang-1.19-go,usr/lib/go-1.19/pkg/tool/*)

tools: all $(TOOLS) $(BUILD)/tests/bench/stackid.bpf.o $(VENV)/installed build/promtool \
	build/clickhouse-server build/pprof

# Most live tests leave a CPU free and often sleep, so the other kinds run beside them, with one
# job more than there are CPUs. The slowest go first, so that no CPU is left idle at the end.
test: install-test-packages
	@$(MAKE) $(JOBS) tools
	@$(MAKE) $(JOBS) -j$$(($$(nproc) + 1)) --output-sync test-live-beside-others test-live-runtimes \
		test-unit test-cli test-fleet test-fuzz test-oracles
	$(PYTEST) -m 'alone and not long' tests/live

test-long: install-test-long-packages
	@$(MAKE) $(JOBS) tools
	$(PYTEST) -m 'long and not vm' -k '$(ONLY)' tests/live tests/oracles

BROWSERS := chromium firefox

build/firefox-python/installed: tests/requirements-firefox.txt
	$(call say,PIP,$<)rm -rf $(@D) && $(VENV)/bin/pip install -q --target $(@D) -r $< && touch $@

.PHONY: test-browsers
test-browsers: install-test-browser-packages
	@$(MAKE) $(JOBS) tools
	for browser in $(BROWSERS); do \
		BROWSER_UNDER_TEST=$$browser $(PYTEST) -m browser -k '$(ONLY)' tests/cli tests/live tests/fleet || exit; \
	done

INCIDENTS := build/incidents
CALM_MINUTES := 60

test-incidents: install-test-long-packages
	@$(MAKE) $(JOBS) tools
	rm -rf $(INCIDENTS) && mkdir $(INCIDENTS)
	for host in quiet saturated; do \
		PYTHONPATH=tests/support $(PYTHON) tests/incidents/stage.py $(INCIDENTS) $$host $(CALM_MINUTES) || exit; \
	done
	PYTHONPATH=tests/support $(PYTHON) tests/incidents/score.py $(INCIDENTS)

test-fleet-matrix: tools
	WHOLE_MATRIX=1 $(PYTEST) tests/fleet/test_same_answers.py tests/fleet/test_replicas.py

# Every variant, on every release that tests/install-runtimes.sh has installed.
test-runtimes: install-test-packages
	@$(MAKE) $(JOBS) tools
	ALL_RUNTIMES=1 $(PYTEST) -k '$(ONLY)' tests/live/runtimes

# These do not wait for `tools` again, so that they start first.
test-live-beside-others:
	MAKEFLAGS= $(PYTEST) -m 'not alone and not long' tests/live --ignore tests/live/runtimes

test-live-runtimes:
	MAKEFLAGS= $(PYTEST) -m 'not alone and not long' tests/live/runtimes

test-cli test-oracles test-fleet: tools
	MAKEFLAGS= nice $(PYTEST) -m 'not long' tests/$(@:test-%=%)

# The DWARF of Debian's Go 1.19 contradicts that Go's own line table, so it is no oracle.
ifneq ($(filter go1.19%,$(shell go env GOVERSION 2>/dev/null)),)
test-oracles: export PATH := $(CURDIR)/build/go/bin:$(PATH)
test-oracles: build/go
endif

build/go:
	$(call say,FETCH,$@)tests/oracles/fetch-go.sh $@

sanitized-programs: $(SKELETONS)
	@nice $(MAKE) --no-print-directory $(SANITIZED_BUILD) $(addprefix $(SANITIZED)/,$(UNIT_TESTS) $(FUZZERS))

test-unit: sanitized-programs
	@set -e; for test in $(UNIT_TESTS); do $(SANITIZED)/$$test; done

test-fuzz: sanitized-programs tools
	@nice tests/fuzz/run.sh $(SANITIZED) $(FUZZ_SCALE)

build/guests/%/fetched: tests/vm/fetch-guests.sh tests/vm/init packages.mk
	$(call say,FETCH,$*)$< $* $(@D) "$(if $(filter arm64,$*),$(ARM64_ROOT_PACKAGES))" && touch $@

guest-amd64: build/guests/amd64/fetched all
guest-arm64: build/guests/arm64/fetched
	@$(MAKE) --no-print-directory $(ARM64_BUILD)

test-vm: install-test-packages
	@$(MAKE) $(JOBS) all guest-amd64 guest-arm64 $(VENV)/installed
	@$(MAKE) $(JOBS) --output-sync $(addprefix test-in/,$(GUESTS))

build/roots/%.made: tests/dist/make-root.sh
	$(call say,FETCH,$*)$< $* $(basename $@) && touch $@

test-dist: install-test-dist-packages
	@$(MAKE) $(JOBS) tools
	@$(MAKE) --no-print-directory dist
	MAKEFLAGS= $(PYTEST) -m 'not vm' -k '$(ONLY)' tests/dist
	MAKEFLAGS= $(PYTEST) --machine amd64-5.10 -m vm tests/dist
	MAKEFLAGS= $(PYTEST) --machine arm64-6.1 -m vm tests/dist

build/cluster/fetched: tests/vm/fetch-cluster.sh
	$(call say,FETCH,$(@D))$< $(@D) && touch $@

.PHONY: test-cluster
test-cluster: install-test-cluster-packages
	@$(MAKE) $(JOBS) guest-amd64 $(VENV)/installed build/clickhouse-server build/cluster/fetched
	MAKEFLAGS= $(PYTEST) -k '$(ONLY)' tests/vm/cluster

test-in/%: $(VENV)/installed
	MAKEFLAGS= $(PYTEST) --maxfail 5 --machine $* -m 'portable or vm' -k '$(ONLY)' tests/live tests/vm

bench: install-bench-packages
	@$(MAKE) $(JOBS) tools
	PYTHONPATH=tests/support $(PYTHON) tests/bench/bench.py $(BENCH)

soak: install-test-packages
	@$(MAKE) $(JOBS) tools
	CRASHES=200 BINARIES=8000 $(PYTEST) -s tests/live -k 'kill_9 or deleted_binaries'
	PYTHONPATH=tests/support $(PYTHON) tests/bench/soak.py $(MINUTES)

C_FILES = $(shell find bpf packaging symbolizer tests user vmlinux -name '*.[ch]' -o -name '*.cc')
TIDY_TARGETS = $(addprefix tidy/,$(filter %.c %.cc,$(C_FILES)))

tidy/%.bpf.c:
	$(call say,TIDY,$*.bpf.c)clang-tidy --quiet $*.bpf.c -- $(BPF_FLAGS) 2>/dev/null
tidy/%.cc:
	$(call say,TIDY,$*.cc)clang-tidy --quiet $*.cc -- 2>/dev/null
tidy/%.c: $(SKELETONS)
	$(call say,TIDY,$*.c)clang-tidy --quiet $*.c -- $(LANGUAGE) 2>/dev/null

# The quickest to fail go first.
lint: install-lint-packages
	@$(MAKE) $(JOBS) --output-sync lint-shape lint-scripts lint-page lint-workloads $(TIDY_TARGETS)

lint-shape:
	python3 tests/check_layers.py
	python3 tests/check_exits.py
	@clang-format --dry-run --Werror $(C_FILES)

lint-scripts: $(VENV)/installed
	shellcheck .ci/run tests/vm/init $(wildcard tests/*.sh tests/*/*.sh packaging/*.sh packaging/*/*.sh packaging/*.bash packaging/debian/p*)
	$(VENV)/bin/ruff check --no-cache tests
	$(VENV)/bin/ruff format --no-cache --check tests

lint-page: node_modules/.package-lock.json
	npx prettier --log-level warn --check user/web
	npx eslint .
	npx tsc
	npx tsc --project user/web

lint-workloads:
	cd tests/workloads/go && go vet . && test -z "$$(gofmt -l .)"
	rustfmt --check tests/workloads/spinner.rs
	clippy-driver -D warnings --emit metadata --out-dir build/lint tests/workloads/spinner.rs
	javac -Xlint:all -Werror -encoding UTF-8 -d build/lint tests/workloads/*.java tests/workloads/*/*.java
	rubocop --cache false --lint --format quiet tests/workloads/runtimes/*.rb
	phpcs -n --standard=PSR12 tests/workloads/runtimes/*.php
	perlcritic --quiet tests/workloads/runtimes/*.pl
	luacheck --quiet --std luajit tests/workloads/runtimes/*.lua

-include $(wildcard $(BUILD)/tests/*/*.d)
