/*
 * What the self-contained program needs beyond the usual one. Its libraries were built for Debian,
 * and would look for modules and data where Debian keeps them. The linker's --wrap=NAME sends the
 * calls of NAME to __wrap_NAME here, which can reach the original as __real_NAME.
 */
#include <curses.h>
#include <errno.h>
#include <nss.h>
#include <sys/mman.h>

#include "base/io.h"
#include "base/text.h"

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker and glibc chose these names */
int __real___open_nocancel(const char *path, int flags, mode_t mode);
typeof(__real___open_nocancel) __wrap___open_nocancel;
typeof(newterm) __real_newterm, __wrap_newterm;
const char *__wrap_X509_get_default_cert_file(void);
const char *__wrap_X509_get_default_cert_dir(void);

/* NOLINTBEGIN(bugprone-macro-parentheses): `name` is being declared */
/* The assembler finds the file through -I. Unless the names are hidden, arm64 cannot link them. */
#define EMBED(name, file)                                                             \
	__attribute__((visibility("hidden"))) extern const char name[], name##_end[]; \
	__asm__(".pushsection .rodata\n" #name ": .incbin \"" file "\"\n" #name       \
		"_end:\n.popsection")
/* NOLINTEND(bugprone-macro-parentheses) */

EMBED(utf8_locale, "usr/lib/locale/C.utf8/LC_CTYPE");
EMBED(common_terminal, "lib/terminfo/s/screen");

/*
 * The host's nsswitch.conf may name modules such as sss, which were built for another glibc and
 * would crash this one. These sources are the two that are built in.
 */
__attribute__((constructor)) static void use_built_in_name_services(void)
{
	__nss_configure_lookup("hosts", "files dns");
	__nss_configure_lookup("passwd", "files");
	__nss_configure_lookup("group", "files");
	__nss_configure_lookup("initgroups", "files");
	__nss_configure_lookup("services", "files");
}

/*
 * glibc can take a locale only from a file, and opens it with this call. It is always given the
 * C.UTF-8 that belongs to it, because the host may have none, or one in another format.
 */
int __wrap___open_nocancel(const char *path, int flags, mode_t mode)
{
	if (ends_with(path, "/locale-archive")) {
		errno = ENOENT;
		return -1;
	}
	if (!ends_with(path, "/C.UTF-8/LC_CTYPE"))
		return __real___open_nocancel(path, flags, mode);

	int file = memfd_create("locale", MFD_CLOEXEC);

	if (file >= 0 && write_all(file, utf8_locale, utf8_locale_end - utf8_locale))
		close_at(&file);
	return file;
}

/*
 * If the host has no description of the terminal, it is driven as GNU screen's. xterm, tmux and
 * their kin understand those sequences too.
 */
SCREEN *__wrap_newterm(const char *type, FILE *out, FILE *in)
{
	SCREEN *screen = __real_newterm(type, out, in);

	if (screen || !*(getenv("TERM") ?: ""))
		return screen;

	size_t size = common_terminal_end - common_terminal;
	autofree char *description = must_malloc(sizeof("hex:") + 2 * size);

	text_hex(stpcpy(description, "hex:"), common_terminal, size);
	setenv("TERMINFO", description, true);
	screen = __real_newterm("screen", out, in);
	unsetenv("TERMINFO");
	return screen;
}

/* OpenSSL asks for these two unless SSL_CERT_FILE and SSL_CERT_DIR are set. */
const char *__wrap_X509_get_default_cert_file(void)
{
	static const char *const bundles[] = {
		"/etc/ssl/certs/ca-certificates.crt", /* Debian, Ubuntu, Alpine and Arch */
		"/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem", /* RHEL and Fedora */
		"/etc/pki/tls/certs/ca-bundle.crt", /* Amazon Linux and Bottlerocket */
		"/etc/ssl/ca-bundle.pem",	    /* SUSE */
	};

	for (size_t i = 0; i < sizeof(bundles) / sizeof(*bundles); i++)
		if (!access(bundles[i], R_OK))
			return bundles[i];
	return "/etc/ssl/cert.pem";
}

const char *__wrap_X509_get_default_cert_dir(void)
{
	return "/etc/ssl/certs";
}
/* NOLINTEND(bugprone-reserved-identifier) */
