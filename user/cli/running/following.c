#include "cli/running/following.h"

#include <signal.h>
#include <unistd.h>

/* It is safe to stop at any moment. Without a handler, a container's PID 1 ignores signals. */
static void stop(int signal)
{
	_exit(EXIT_SUCCESS);
}

int follow_to_the_end(const struct follow_options *options, struct destination *destination)
{
	if (!destination)
		return EXIT_FAILURE;
	if (!options->once) {
		signal(SIGTERM, stop);
		signal(SIGINT, stop);
	}

	bool is_done = follow(options, destination);

	destination->close(destination);
	return is_done ? EXIT_SUCCESS : EXIT_FAILURE;
}
