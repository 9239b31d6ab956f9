#include "cli/output.h"

#include <errno.h>
#include <fcntl.h>

#include "base/log.h"
#include "base/text.h"

#define PRIVATE_MODE 0600

bool output_has_extension(const char *path, const char *extension)
{
	return path && strlen(path) >= strlen(extension) &&
	       !strcasecmp(path + strlen(path) - strlen(extension), extension);
}

/*
 * The output holds what the archive hides from other users, so a new file is private. Under sudo,
 * it is given to the user who ran sudo.
 */
static FILE *create_private(const char *path)
{
	int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, PRIVATE_MODE);
	uint64_t user;

	if (file < 0 && errno == EEXIST)
		file = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, PRIVATE_MODE);
	else if (file >= 0 && !geteuid() &&
		 text_to_uint(getenv("SUDO_UID") ?: "", UINT32_MAX, &user) &&
		 fchown(file, user, -1))
		log_warning("%s stays root's: %m", path);
	return file < 0 ? NULL : fdopen(file, "w");
}

FILE *output_open(const char *path)
{
	FILE *out = !path || streq(path, "-") ? stdout : create_private(path);

	if (!out)
		log_error("cannot write %s: %m", path);
	return out;
}

int output_close(FILE *out, const char *path)
{
	if (out == stdout)
		return EXIT_SUCCESS;

	bool failed = ferror(out);

	if (fclose(out) || failed) {
		log_error("cannot write %s: %m", path);
		return EXIT_FAILURE;
	}
	log_info("wrote %s", path);
	return EXIT_SUCCESS;
}
