# The Debian packages that each kind of work needs. Only the targets named
# install-* install any, and only those that are missing.

# Each entry is PACKAGE:what shows that it is there, a header or a program.
BUILD_NEEDS := gcc:gcc clang$(LLVM_SUFFIX):$(CLANG) bpftool:$(BPFTOOL) libc6-dev:stdio.h \
	libbpf-dev:bpf/libbpf.h libelf-dev:gelf.h libdw-dev:elfutils/libdw.h \
	libdebuginfod-dev:elfutils/debuginfod.h libzstd-dev:zstd.h liblzma-dev:lzma.h \
	zlib1g-dev:zlib.h libxxhash-dev:xxhash.h libiberty-dev:libiberty/demangle.h \
	libcapstone-dev:capstone/capstone.h libseccomp-dev:seccomp.h \
	libcap-dev:sys/capability.h libjansson-dev:jansson.h libncurses-dev:curses.h \
	libcurl4-openssl-dev:curl/curl.h libmicrohttpd-dev:microhttpd.h libinih-dev:ini.h
ifneq ($(IS_DEBIAN_11),)
BUILD_NEEDS := $(filter-out bpftool:% libbpf-dev:%,$(BUILD_NEEDS))
endif
# A Node from elsewhere will do.
ifneq ($(WEB),0)
BUILD_NEEDS += $(if $(shell command -v npm),,npm:npm)
endif
BUILD_PACKAGES := $(foreach need,$(BUILD_NEEDS),$(firstword $(subst :, ,$(need))))

DIST_NEEDS := clang$(LLVM_SUFFIX):$(CLANG) lld$(LLVM_SUFFIX):ld.lld$(LLVM_SUFFIX) cmake:cmake dpkg-dev:dpkg-source
DIST_PACKAGES := lld$(LLVM_SUFFIX) cmake dpkg-dev rpm

DEMO_PACKAGES := redis-server redis-tools
GUEST_PACKAGES := qemu-system-x86 qemu-system-arm cpio kmod xz-utils
RUNTIME_PACKAGES := ruby php-cli php-cgi libfcgi-bin perl luajit python3-gevent libboost-context-dev
TEST_PACKAGES := $(RUNTIME_PACKAGES) $(DEMO_PACKAGES) $(GUEST_PACKAGES) $(DIST_PACKAGES) g++ mold llvm bolt-15 libclang-rt-dev musl-tools \
	libc6-dbg libcmocka-dev python3-pytest python3-dev python3-zstandard python3-xxhash python3-venv \
	python3-yaml chromium zstd iproute2 strace elfutils dwz debuginfod openssl libcap2-bin util-linux procps \
	clickhouse-common libzookeeper-java systemd man-db zsh tmux runc sysstat linux-perf default-jdk-headless $(if $(shell command -v go),,golang-go) \
	$(if $(shell command -v rustc),,rustc) $(if $(shell command -v node),,nodejs)
TEST_LONG_PACKAGES := postgresql nginx-light wrk
TEST_BROWSER_PACKAGES := firefox-esr
TEST_DIST_PACKAGES := debootstrap podman
TEST_CLUSTER_PACKAGES := buildah curl
LINT_PACKAGES := clang-format clang-tidy shellcheck rubocop php-codesniffer libperl-critic-perl lua-check \
	$(if $(shell command -v rustfmt),,rustfmt rust-clippy)
BENCH_PACKAGES := postgresql nginx-light wrk bpftrace time maven unzip python3-django gunicorn rubocop \
	php-twig php-excimer

# The arm64 guest's root, which is also the cross compiler's sysroot.
ARM64_ROOT_PACKAGES := $(filter %-dev,$(BUILD_PACKAGES)) libgcc-12-dev libc-bin bash coreutils \
	util-linux mount grep sed python3 openssl openjdk-17-jre-headless nodejs ruby php-cli \
	perl luajit

define install_missing
@missing=$$(for package in $(1); do \
	dpkg-query -W -f '$${Status}' $$package 2>/dev/null | grep -q 'ok installed' || echo $$package; \
done); \
if [ -n "$$missing" ]; then \
	[ "$$(id -u)" = 0 ] || { echo "Run this with sudo, to install:" $$missing >&2; exit 1; }; \
	echo "Installing:" $$missing; \
	apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq \
		--no-install-recommends $$missing >/dev/null; \
fi
endef

define check_needs
@missing=$$(for need in $(1); do \
	case $${need#*:} in \
	*.h) echo "#include <$${need#*:}>" | $(CC) $(CPPFLAGS) -E - >/dev/null 2>&1 ;; \
	*) command -v $${need#*:} >/dev/null ;; \
	esac || echo $${need%%:*}; \
done); \
[ -z "$$missing" ] || { echo "Packages are missing. On Debian: sudo apt-get install" $$missing >&2; exit 1; }
endef

.PHONY: check-packages check-dist-packages check-rpm-packages install-build-packages \
	install-dist-packages install-demo-packages install-test-packages install-test-dist-packages \
	install-test-cluster-packages install-test-long-packages install-lint-packages install-bench-packages \
	install-test-browser-packages

check-packages:
	$(call check_needs,$(BUILD_NEEDS))

check-dist-packages:
	$(call check_needs,$(DIST_NEEDS))

check-rpm-packages:
	$(call check_needs,rpm:rpmbuild)

install-dist-packages:
	$(call install_missing,$(BUILD_PACKAGES) $(DIST_PACKAGES))

install-test-dist-packages:
	$(call install_missing,$(BUILD_PACKAGES) $(TEST_PACKAGES) $(TEST_DIST_PACKAGES))

install-test-cluster-packages:
	$(call install_missing,$(BUILD_PACKAGES) $(TEST_PACKAGES) $(TEST_CLUSTER_PACKAGES))

install-test-long-packages:
	$(call install_missing,$(BUILD_PACKAGES) $(TEST_PACKAGES) $(TEST_LONG_PACKAGES))

install-test-browser-packages:
	$(call install_missing,$(BUILD_PACKAGES) $(TEST_PACKAGES) $(TEST_BROWSER_PACKAGES))

install-build-packages:
	$(call install_missing,$(BUILD_PACKAGES))

install-demo-packages:
	$(call install_missing,$(BUILD_PACKAGES) $(DEMO_PACKAGES))

install-test-packages:
	$(call install_missing,$(BUILD_PACKAGES) $(TEST_PACKAGES))

install-lint-packages:
	$(call install_missing,$(BUILD_PACKAGES) $(TEST_PACKAGES) $(LINT_PACKAGES))

install-bench-packages:
	$(call install_missing,$(BUILD_PACKAGES) $(TEST_PACKAGES) $(BENCH_PACKAGES))
