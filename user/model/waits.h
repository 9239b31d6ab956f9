/*
 * How the time of waiting threads is stored. It is the weight of two more events, and each stack's
 * leaf gives the reason, as in `[blocked: disk]` or `[idle: timer]`. A thread is blocked if
 * something holds up its work, and idle if it waits for work. docs/waits.md has the reasons.
 */
#pragma once

#include "model/metadata.h"
#include "model/profile.h"

/* All blocked time, and the idle time of threads that have lately been at work. */
#define WAIT_EVENT "wait"
/* The idle time of all other threads, with one slice a minute. */
#define PARKED_EVENT "parked"
#define WAIT_UNIT LOCK_WAIT_UNIT
/* What the threads of WAIT_EVENT have read from disks and written for them. */
#define DISK_BYTES_COUNTER "disk-bytes"

static inline bool event_is_of_waits(const char *event)
{
	return !strcmp(event, WAIT_EVENT) || !strcmp(event, PARKED_EVENT);
}

/* An import may have an event of the same name, but not in this unit. */
static inline bool metadata_is_of_waits(const struct metadata *metadata)
{
	return !strcmp(metadata->unit, WAIT_UNIT) && event_is_of_waits(metadata->event);
}

enum wait_state {
	WAIT_QUEUED,
	WAIT_THROTTLED,
	WAIT_UNINTERRUPTIBLE,
	WAIT_ASLEEP,
	WAIT_IDLE, /* asleep too, but not blocked */
	WAIT_STATE_COUNT,
};

extern const char *const wait_state_names[WAIT_STATE_COUNT];

/* Each has its name, and the state of a thread that has only just begun to wait for it. */
#define FOR_EACH_WAIT_REASON(X)                         \
	X(UNKNOWN, "unknown", IDLE)                     \
	X(RUN_QUEUE, "run queue", QUEUED)               \
	X(QUOTA, "CPU quota", THROTTLED)                \
	X(DISK, "disk", UNINTERRUPTIBLE)                \
	X(PAGE_FAULT, "page fault", UNINTERRUPTIBLE)    \
	X(KERNEL_LOCK, "kernel lock", UNINTERRUPTIBLE)  \
	X(MEMORY, "memory", UNINTERRUPTIBLE)            \
	X(REMOTE_FILE, "remote file", UNINTERRUPTIBLE)  \
	X(KERNEL, "kernel", UNINTERRUPTIBLE)            \
	X(LOCK, "lock", ASLEEP)                         \
	X(INTERPRETER_LOCK, "interpreter lock", ASLEEP) \
	X(FILE_LOCK, "file lock", ASLEEP)               \
	X(RUNTIME_PAUSE, "runtime pause", ASLEEP)       \
	X(OTHER_THREAD, "other thread", ASLEEP)         \
	X(REPLY, "reply", ASLEEP)                       \
	X(FULL_SOCKET, "full socket", ASLEEP)           \
	X(FULL_PIPE, "full pipe", ASLEEP)               \
	X(SOCKET, "socket", IDLE)                       \
	X(PIPE, "pipe", IDLE)                           \
	X(TERMINAL, "terminal", IDLE)                   \
	X(POLL, "poll", IDLE)                           \
	X(FUTEX, "futex", IDLE)                         \
	X(TIMER, "timer", IDLE)                         \
	X(CHILD, "child", IDLE)                         \
	X(SIGNAL, "signal", IDLE)                       \
	X(STOPPED, "stopped", IDLE)                     \
	X(GUEST_HALT, "guest halt", IDLE)               \
	X(KERNEL_WORK, "kernel work", IDLE)             \
	X(OTHER, "other", IDLE)

#define AS_WAIT_REASON(NAME, ...) REASON_##NAME,

enum wait_reason {
	FOR_EACH_WAIT_REASON(AS_WAIT_REASON) REASON_COUNT
};

const char *wait_reason_name(enum wait_reason reason);
enum wait_state wait_reason_state(enum wait_reason reason);

static inline bool wait_reason_is_lock(enum wait_reason reason)
{
	return reason == REASON_LOCK || reason == REASON_INTERPRETER_LOCK ||
	       reason == REASON_FILE_LOCK || reason == REASON_KERNEL_LOCK;
}

/* What a stack's leaf says. A reason that only a later release knows is REASON_UNKNOWN. */
struct wait_leaf {
	bool is_wait;
	enum wait_reason reason;
	enum wait_state state;
};

struct wait_leaf wait_leaf_of(const char *frame_text);

static inline struct wait_leaf wait_leaf_of_stack(const struct profile *profile, struct stack stack)
{
	return wait_leaf_of(
		stack.depth > 1 ? profile_frame_text(profile, stack.frames[stack.depth - 1]) : "");
}

/* Adds the leaf for a reason, and returns its number. */
uint32_t wait_add_leaf(struct profile *profile, enum wait_reason reason, bool is_blocked);

/*
 * Returns the depth of the function that asked to wait: the innermost one that is no part of the
 * kernel, the C library, or a runtime's own locks, queues and files. Where there is none, it makes
 * do with the innermost of a library, or of the kernel. `roles` caches what each frame is. Start it
 * empty, and use it with one profile only.
 */
size_t waiting_function_depth(const struct profile *profile, struct stack stack, u32_vec *roles);

/* Returns whether the frame that waiting_function_depth() has found is the program's own. */
bool waiting_function_is_own(const u32_vec *roles, uint32_t frame);
