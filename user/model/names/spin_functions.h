/* Recognizes the kernel functions that spin for a lock, for both the recorder and the readers. */
#pragma once

enum spin_kind {
	SPIN_NONE,
	SPIN_SPINLOCK,
	SPIN_PARAVIRT,
	SPIN_RWLOCK,
	SPIN_MUTEX,
	SPIN_RWSEM,

	/* No single function shows these kinds. They are recognized from a whole stack. */
	SPIN_USER,
	SPIN_FUTEX,
	SPIN_INTERRUPTS_OFF,
	SPIN_KIND_COUNT,
};

extern const char *const spin_kind_names[SPIN_KIND_COUNT];

/*
 * Returns SPIN_NONE for a function that does not spin. The name may have a suffix. Mutexes and
 * rwsems share the function osq_lock(), which counts as a mutex's.
 */
enum spin_kind spin_kind_of_function(const char *name);
