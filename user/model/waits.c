#include "model/waits.h"

#include "base/text.h"
#include "model/names/name_list.h"

#define AS_ROW(NAME, name, STATE) { name, WAIT_##STATE },

static const struct {
	const char *name;
	enum wait_state state;
} reasons[] = { FOR_EACH_WAIT_REASON(AS_ROW) };

const char *const wait_state_names[WAIT_STATE_COUNT] = { "queued", "throttled", "uninterruptible",
							 "asleep", "idle" };

/* How well a frame would do as the waiting function, from the worst to the best. */
enum role {
	ROLE_UNTESTED,
	ROLE_MARKER,
	ROLE_KERNEL,
	ROLE_C_LIBRARY,
	ROLE_WAITS_FOR_OTHERS,
	ROLE_OWN_CODE,
};

#define RUNTIME_LIBRARIES                                                                   \
	"libstdc++ libc++ libgcc_s libgomp libjvm libjava libnio libnet libjli libpython* " \
	"python python3* libruby* ruby libperl perl php php8* php-fpm* libcoreclr "         \
	"libSystem.Native libuv libevent* libssl libcrypto libpq *.cpython-*"

#define WAITING_FUNCTIONS                                                                         \
	"std::* <std::* core::* __gthread_* absl::* parking_lot* runtime syscall "                \
	"internal/* os.(* uv_* uv__* qemu_mutex_* qemu_cond_* qemu_sem_* qemu_futex_* "           \
	"java.util.concurrent java.lang.Object java.lang.Thread java.lang.VirtualThread java.io " \
	"java.net java.nio jdk.internal sun.nio sun.misc sun.security.ssl System.Threading "      \
	"System.IO System.Net.Sockets Interop* Kernel#* Thread#* Thread::* Monitor#* IO#* "       \
	"*threading.py:* */queue.py:* */futures/_base.py:* */selectors.py:* */socket.py:* "       \
	"*/ssl.py:* */subprocess.py:* "                                                           \
	"WaitEventSetWait* WaitLatch* PGSemaphoreLock ProcSleep WaitOnLock LockAcquire* "         \
	"LWLockAcquire* XactLockTableWait LockTuple LockRelation* pg_fsync* pg_fdatasync "        \
	"pg_usleep *stub"

const char *wait_reason_name(enum wait_reason reason)
{
	return reasons[reason].name;
}

enum wait_state wait_reason_state(enum wait_reason reason)
{
	return reasons[reason].state;
}

struct wait_leaf wait_leaf_of(const char *frame_text)
{
	bool is_blocked = starts_with(frame_text, BLOCKED_PREFIX);
	struct wait_leaf leaf = { is_blocked || starts_with(frame_text, IDLE_PREFIX),
				  REASON_UNKNOWN, is_blocked ? WAIT_ASLEEP : WAIT_IDLE };
	const char *name = leaf.is_wait ? strchr(frame_text, ' ') + 1 : NULL;

	for (enum wait_reason reason = 0; name && reason < REASON_COUNT; reason++)
		if (starts_with(name, reasons[reason].name) &&
		    streq(name + strlen(reasons[reason].name), "]"))
			leaf.reason = reason;
	if (is_blocked && reasons[leaf.reason].state != WAIT_IDLE)
		leaf.state = reasons[leaf.reason].state;
	return leaf;
}

uint32_t wait_add_leaf(struct profile *profile, enum wait_reason reason, bool is_blocked)
{
	return profile_add_frame(profile, reasons[reason].name,
				 is_blocked ? FRAME_BLOCKED : FRAME_IDLE, 0);
}

static enum role role_of(const struct profile *profile, uint32_t frame)
{
	const char *text = profile_frame_text(profile, frame);
	const char *file = basename(profile_string(
		profile, profile_module(profile, profile_frame(profile, frame)->module)->path));
	size_t length;
	enum frame_kind kind = frame_name_kind(text, &length);

	if (kind == FRAME_KERNEL)
		return ROLE_KERNEL;
	if (kind > FRAME_JIT || streq(text, GAP_FRAME))
		return ROLE_MARKER;
	if (name_list_has(C_LIBRARIES, file))
		return ROLE_C_LIBRARY;
	return name_list_has(RUNTIME_LIBRARIES, file) || name_list_has(WAITING_FUNCTIONS, text)
		       ? ROLE_WAITS_FOR_OTHERS
		       : ROLE_OWN_CODE;
}

size_t waiting_function_depth(const struct profile *profile, struct stack stack, u32_vec *roles)
{
	size_t found = stack.depth - 1;
	enum role best = ROLE_MARKER;

	for (size_t depth = found; depth && best != ROLE_OWN_CODE; depth--) {
		uint32_t *role = vec_grow_to(roles, stack.frames[depth]);

		*role = *role ?: role_of(profile, stack.frames[depth]);
		if (*role > best) {
			best = *role;
			found = depth;
		}
	}
	return found;
}

bool waiting_function_is_own(const u32_vec *roles, uint32_t frame)
{
	return frame < roles->len && roles->at[frame] == ROLE_OWN_CODE;
}
