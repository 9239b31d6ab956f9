#include "model/names/spin_functions.h"

#include "base/text.h"

const char *const spin_kind_names[SPIN_KIND_COUNT] = {
	"none",	 "spinlock",	  "pv-spinlock", "rwlock",   "mutex",
	"rwsem", "user-spinlock", "futex",	 "irqs-off",
};

enum spin_kind spin_kind_of_function(const char *name)
{
	static const struct {
		const char *prefix;
		enum spin_kind kind;
	} functions[] = {
		{ "native_queued_spin_lock_slowpath", SPIN_SPINLOCK },
		{ "queued_spin_lock_slowpath", SPIN_SPINLOCK },
		{ "resilient_queued_spin_lock_slowpath", SPIN_SPINLOCK },
		{ "__pv_queued_spin_lock_slowpath", SPIN_PARAVIRT },
		{ "kvm_wait", SPIN_PARAVIRT },
		{ "queued_read_lock_slowpath", SPIN_RWLOCK },
		{ "queued_write_lock_slowpath", SPIN_RWLOCK },
		{ "osq_lock", SPIN_MUTEX },
		{ "mutex_optimistic_spin", SPIN_MUTEX },
		{ "mutex_spin_on_owner", SPIN_MUTEX },
		{ "rtmutex_spin_on_owner", SPIN_MUTEX },
		{ "rwsem_optimistic_spin", SPIN_RWSEM },
		{ "rwsem_spin_on_owner", SPIN_RWSEM },
	};

	for (size_t i = 0; i < ARRAY_SIZE(functions); i++)
		if (starts_with(name, functions[i].prefix))
			return functions[i].kind;
	return SPIN_NONE;
}
