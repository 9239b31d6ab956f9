/*
 * HotSpot's attach protocol. A JVM that gets SIGQUIT while /tmp/.attach_pidN
 * exists starts to listen on /tmp/.java_pidN, and takes commands there from its
 * own user. SIGQUIT kills a process that does not handle it, so that is checked.
 */
#include <errno.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include "base/clock.h"
#include "base/io.h"
#include "base/system/pidfd.h"
#include "record/helper/open_files.h"
#include "record/runtimes/perf_map/jit_process.h"

#define LISTEN_WAIT (3 * SECOND)
#define POLL_MICROSECONDS 10000
/* A JVM that is still starting prints its threads instead of listening. */
#define STARTUP_TIME SECOND

static int connect_to(int folder, const char *name)
{
	autoclose int found = openat(folder, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	autoclose int connection = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
	struct sockaddr_un address = { .sun_family = AF_UNIX };

	snprintf(address.sun_path, sizeof(address.sun_path), "/proc/self/fd/%d", found);
	if (found < 0 || connect(connection, (struct sockaddr *)&address, sizeof(address)))
		return -errno;
	return take_fd(&connection);
}

static int wake_listener(const struct sighting *seen, int folder, uint32_t inner_pid,
			 const char *socket_name)
{
	autofree char *trigger = must_asprintf(".attach_pid%u", inner_pid);
	autoclose int process = pidfd_of((pid_t)seen->pid);
	int connection = -ETIMEDOUT;

	if (process < 0 || !sighted_process_is_alive(seen) ||
	    !(jit_process_status(seen->pid, "SigCgt:", 16) >> (SIGQUIT - 1) & 1) ||
	    clock_read(CLOCK_BOOTTIME) - (int64_t)seen->start_time < STARTUP_TIME)
		return -EAGAIN;
	if (mknodat(folder, trigger, S_IFREG | 0600, 0))
		return -errno;
	if (!pidfd_kill(process, SIGQUIT)) {
		for (int64_t end = monotonic_now() + LISTEN_WAIT;
		     connection < 0 && monotonic_now() < end;) {
			usleep(POLL_MICROSECONDS);
			connection = connect_to(folder, socket_name);
		}
	}
	unlinkat(folder, trigger, 0);
	return connection;
}

int jvm_write_perf_map(const struct sighting *seen, int root, const struct jit_state *state)
{
	/* The protocol's version, the command, and three arguments. */
	static const char command[] = "1\0jcmd\0Compiler.perfmap\0\0";
	autofree char *socket_name = must_asprintf(".java_pid%u", state->inner_pid);
	autoclose int folder = open_path(root, "/tmp", O_DIRECTORY);
	autoclose int connection = connect_to(folder, socket_name);
	autobuf struct buf answer = {};
	struct ucred peer;

	if (connection < 0)
		connection = wake_listener(seen, folder, state->inner_pid, socket_name);
	if (connection < 0)
		return connection;
	if (getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){ sizeof(peer) }) ||
	    (uint32_t)peer.pid != seen->pid)
		return -EPERM;
	return send_message(connection, command, sizeof(command), -1) ?:
	       read_all(connection, 1 << 16, &answer) ?: answer.at[0] == '0' ? 0 : -EPROTO;
}
