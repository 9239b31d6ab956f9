/* The kernel's functions that spin for a lock. The recorder and the readers both look for them. */
#pragma once

enum spin_kind {
	SPIN_NONE,
	SPIN_SPINLOCK,
	SPIN_PARAVIRT,
	SPIN_RWLOCK,
	SPIN_MUTEX,
	SPIN_RWSEM,

	/* These are told from a whole stack. */
	SPIN_USER,
	SPIN_FUTEX,
	SPIN_INTERRUPTS_OFF,
	SPIN_KIND_COUNT,
};

extern const char *const spin_kind_names[SPIN_KIND_COUNT];

/* The name may have a suffix. The queue that mutexes share with rwsems counts as a mutex's. */
enum spin_kind spin_kind_of_function(const char *name);
