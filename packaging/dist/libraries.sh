#!/bin/bash
# libraries.sh SOURCES ROOT OUT: builds the three libraries of which Debian has no static form that
# can be linked, from SOURCES into OUT/{include,lib}. $CC compiles against ROOT for $MACHINE.
set -euo pipefail

sources=$(realpath "$1") root=$(realpath "$2") out=$(realpath -m "$3")
read -ra cc <<<"$CC"
export CFLAGS='-O2 -fPIE -ffunction-sections -fdata-sections -D_FORTIFY_SOURCE=2 -fstack-protector-strong'
export LDFLAGS=-fuse-ld=lld MAKEFLAGS='' PKG_CONFIG_LIBDIR=/dev/null
rm -rf "$out"
mkdir -p "$out"/{include/elfutils,lib,work/{curl,microhttpd,debuginfod}}

# Debian's libcurl needs Kerberos, which has no static form. This one has HTTP and HTTPS, and
# file: for debuginfod. It leaves the search for certificates to OpenSSL, and does not read the
# host's openssl.cnf, which may name modules to load.
build_curl() {
	cmake "$sources/curl" -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSROOT="$root" \
		-DCMAKE_LIBRARY_ARCHITECTURE="$MACHINE-linux-gnu" \
		-DCMAKE_FIND_ROOT_PATH_MODE_{LIBRARY,INCLUDE}=ONLY \
		-D{BUILD_{CURL_EXE,SHARED_LIBS,TESTING},ENABLE_MANUAL,PICKY_COMPILER}=OFF \
		-D{USE_LIBIDN2,CURL_USE_{LIBPSL,LIBSSH2}}=OFF \
		-DCURL_DISABLE_{ALTSVC,COOKIES,DICT,DOH,FTP,GOPHER,HSTS,IMAP,LDAP,LDAPS,MQTT,NTLM}=ON \
		-DCURL_DISABLE_{POP3,RTSP,SMB,SMTP,TELNET,TFTP,OPENSSL_AUTO_LOAD_CONFIG}=ON \
		-DCURL_USE_OPENSSL=ON -DCURL_CA_{BUNDLE,PATH}=none -DCURL_CA_FALLBACK=ON \
		-DHAVE_POLL_FINE=1 -DHAVE_POLL_FINE_EXITCODE=0
	make -j"$(nproc)" libcurl
	cp lib/libcurl.a "$out/lib"
	cp -r "$sources/curl/include/curl" "$out/include"
}

# Debian's libmicrohttpd needs GnuTLS and so p11-kit, which has no static form. `serve` has no TLS.
build_microhttpd() {
	"$sources/libmicrohttpd/configure" --host="$MACHINE-linux-gnu" --with-pic \
		--disable-{shared,https,dauth,doc,examples,curl,httpupgrade,postprocessor} \
		--disable-dependency-tracking
	# The patches changed files from which make would otherwise try to remake the Makefiles.
	make -j"$(nproc)" -C src/microhttpd libmicrohttpd.la {ACLOCAL,AUTOCONF,AUTOHEADER,AUTOMAKE}=:
	cp src/microhttpd/.libs/libmicrohttpd.a "$out/lib"
	cp "$sources/libmicrohttpd/src/include/microhttpd.h" "$out/include"
}

# elfutils makes this client only as a shared library. It is one file.
build_debuginfod() {
	local source=$sources/elfutils version
	version=$(dpkg-parsechangelog -l "$source/debian/changelog" -S Version)
	printf '#define %s\n' _GNU_SOURCE 'PACKAGE_NAME "elfutils"' "PACKAGE_VERSION \"${version%-*}\"" \
		HAVE_{ERROR_H,DECL_{POWEROF2,MEMPCPY,REALLOCARRAY}}' 1' >config.h
	# shellcheck disable=SC2086 # It holds several flags.
	"${cc[@]}" $CFLAGS -I. -I"$source/lib" -I"$out/include" -c "$source/debuginfod/debuginfod-client.c"
	ar rcs "$out/lib/libdebuginfod.a" debuginfod-client.o
	cp "$source/debuginfod/debuginfod.h" "$out/include/elfutils"
}

trap '[ $? = 0 ] || tail -n 40 "$out/work/log" >&2' EXIT
for library in curl microhttpd debuginfod; do
	cd "$out/work/$library"
	"build_$library" >../log 2>&1
done
rm -rf "$out/work"
