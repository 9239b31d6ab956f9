/* `flamelog compact` makes the blocks that a running recorder makes by itself. */
#include "compact/compact.h"
#include "cli/commands.h"
#include "cli/flags/default_archive.h"
#include "cli/flags/flags.h"

int command_compact(int argc, char **argv)
{
	const char *dir = default_archive_to_read();
	uint64_t max_bytes = 0;
	const struct flag flags[] = {
		{ "dir", 0, "DIR", flag_text, &dir, "the archive (default: the one that is read)" },
		{ "max-size", 0, "SIZE", flag_large_size, &max_bytes,
		  "then thin the archive, and delete its oldest time, down to this size" },
		{},
	};
	const struct usage usage = {
		"compact",
		"[--dir DIR] [--max-size SIZE]",
		"Sums an archive's minutes into blocks, which make long "
		"ranges quick to read, and makes\n"
		"damaged blocks again. A running recorder does this by itself.",
		{ { "Flags", flags } }
	};

	flags_parse(&usage, argc, argv);
	return compact_archive(dir, max_bytes) ? EXIT_SUCCESS : EXIT_FAILURE;
}
