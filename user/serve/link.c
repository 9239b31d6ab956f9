#include "serve/link.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "base/log.h"
#include "base/system/random.h"
#include "base/text.h"

int link_token_make(struct link_token *token)
{
	uint8_t bytes[LINK_TOKEN_BYTES];

	if (!random_bytes(bytes, sizeof(bytes)))
		return fail(errno, "cannot get random bytes for the link's token: %m");
	text_hex(token->text, bytes, sizeof(bytes));
	return 0;
}

/*
 * Returns whether the token may be written to standard error. If that is a file which others can
 * read, its mode is tightened first. A file opened for appending is not ours, so it is left alone.
 */
static bool make_log_private(void)
{
	struct stat log;

	if (fstat(STDERR_FILENO, &log))
		return false;

	autofree char *stream = must_asprintf("%lu:%lu", log.st_dev, log.st_ino);

	if (streq(stream, getenv("JOURNAL_STREAM") ?: ""))
		return false;
	if (!S_ISREG(log.st_mode) || !(log.st_mode & (S_IRGRP | S_IROTH)))
		return true;
	return !(fcntl(STDERR_FILENO, F_GETFL) & O_APPEND) &&
	       !fchmod(STDERR_FILENO, log.st_mode & S_IRWXU);
}

void link_announce(const char *address, const char *token)
{
	/* A browser never sends the text after the # to a server or proxy, nor in a Referer. */
	if (token && make_log_private()) {
		log_info("serving http://%s/#token=%s", address, token);
		return;
	}
	if (token)
		log_info("others can read this log, so the link has no token. To let in users who "
			 "cannot read the archive, give --token-file");
	log_info("serving http://%s/", address);
}
