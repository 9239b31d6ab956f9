#include "record/sources/locks/lock_names.h"

#include <xxhash.h>

static const char *const known_names[KNOWN_LOCK_COUNT] = {
	[KNOWN_MMAP] = "mm->mmap_lock",	      [KNOWN_PAGE_TABLE] = "mm->page_table_lock",
	[KNOWN_SIGNALS] = "sighand->siglock", [KNOWN_FILES] = "files->file_lock",
	[KNOWN_RUN_QUEUE] = "rq->__lock",     [KNOWN_ZONE] = "zone->lock",
};

static const char *type_name(unsigned flags)
{
	static const struct {
		unsigned flags;
		const char *name;
	} types[] = {
		{ 0, "semaphore" },
		{ WAIT_SPINS, "spinlock" },
		{ WAIT_SPINS | WAIT_READ, "rwlock-read" },
		{ WAIT_SPINS | WAIT_WRITE, "rwlock-write" },
		{ WAIT_READ, "rwsem-read" },
		{ WAIT_WRITE, "rwsem-write" },
		{ WAIT_MUTEX | WAIT_SPINS, "mutex-spin" },
		{ WAIT_MUTEX, "mutex-sleep" },
		{ WAIT_RT, "rt-mutex" },
		{ WAIT_RT | WAIT_READ, "rt-rwlock-read" },
		{ WAIT_RT | WAIT_WRITE, "rt-rwlock-write" },
		{ WAIT_PER_CPU | WAIT_READ, "percpu-rwsem-read" },
		{ WAIT_PER_CPU | WAIT_WRITE, "percpu-rwsem-write" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(types); i++)
		if (types[i].flags == flags)
			return types[i].name;
	return "lock";
}

struct named_lock lock_name(const struct kernel_names *kernel, const struct lock_key *key,
			    uint64_t secret)
{
	struct named_lock lock = {
		.type = type_name(key->flags),
		.number =
			XXH3_64bits_withSeed(&key->lock_address, sizeof(key->lock_address), secret),
	};

	if (key->known && key->known < KNOWN_LOCK_COUNT) {
		lock.name = known_names[key->known];
		return lock;
	}

	struct symbol variable = kernel_names_variable(kernel, key->lock_address);

	lock.name = variable.name;
	lock.offset = variable.name ? key->lock_address - variable.start : 0;
	return lock;
}
