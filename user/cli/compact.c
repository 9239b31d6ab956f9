/* `flamelog compact` makes the blocks that a running recorder makes by itself. */
#include "compact/compact.h"
#include "cli/commands.h"
#include "cli/flags/default_archive.h"
#include "cli/flags/flags.h"

int command_compact(int argc, char **argv)
{
	const char *dir = default_archive_to_read();
	const struct flag flags[] = {
		{ "dir", 0, "DIR", flag_text, &dir, "the archive (default: the one that is read)" },
		{},
	};
	const struct usage usage = { "compact",
				     "[--dir DIR]",
				     "Sums an archive's minutes into blocks, which make long "
				     "ranges quick to read, and makes\n"
				     "damaged blocks again. It changes no minute. A running "
				     "recorder does this by itself.",
				     { { "Flags", flags } } };

	flags_parse(&usage, argc, argv);
	return compact_archive(dir) ? EXIT_SUCCESS : EXIT_FAILURE;
}
