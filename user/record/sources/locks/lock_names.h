/* Works out which lock a traced wait was for: its type, its name, and a number for it. */
#pragma once

#include "bpf/abi/locks.h"
#include "record/objects/kernel_names.h"

struct named_lock {
	const char *type; /* such as "spinlock" or "rwsem-read" */
	/* The field or the static variable that holds the lock, or NULL if that is not known. */
	const char *name;
	uint64_t offset; /* of the lock within that variable */
	/* Tells locks apart within one recording, without giving their addresses away. */
	uint32_t number;
};

/* `secret` seeds the number. The name lasts until the kernel's symbols are read again. */
struct named_lock lock_name(const struct kernel_names *kernel, const struct lock_key *key,
			    uint64_t secret);
