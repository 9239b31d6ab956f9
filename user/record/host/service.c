#include "record/host/service.h"

#include <stddef.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "base/io.h"

void service_notify(const char *state)
{
	const char *path = getenv("NOTIFY_SOCKET") ?: "";
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	size_t length = strlen(path);

	if ((*path != '/' && *path != '@') || length >= sizeof(address.sun_path))
		return;
	memcpy(address.sun_path, path, length);
	/* An @ stands for the zero byte that starts an abstract address. */
	if (*path == '@')
		address.sun_path[0] = '\0';

	autoclose int manager = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);

	if (manager >= 0)
		sendto(manager, state, strlen(state), MSG_NOSIGNAL, (const void *)&address,
		       offsetof(struct sockaddr_un, sun_path) + length);
}
