/*
 * Each frame is given a set of roles by its name, once. A stack's traits then follow from where
 * those roles appear in it.
 */
#include "analysis/core/stack_traits.h"

#include "base/text.h"
#include "model/names/name_list.h"
#include "model/waits.h"

enum role {
	IS_KNOWN = 1 << 0,
	IN_KERNEL = 1 << 1,
	IS_INLINED = 1 << 2,
	IS_MARKER = 1 << 3,
	IN_C_LIBRARY = 1 << 4,
	SPINS = 1 << 5,
	IS_LOCK_CODE = 1 << 6,
	IS_RWSEM_CODE = 1 << 7,
	ENDS_INTERRUPTS_OFF = 1 << 8,
	IS_FUTEX_CALL = 1 << 9,
	ENTERS_INTERRUPT = 1 << 10,
	ENTERS_SOFTIRQ = 1 << 11,
	ENTERS_FAULT = 1 << 12,
	ENTERS_NESTED_FAULT = 1 << 13,
	ENTERS_SYSTEM_CALL = 1 << 14,
	NAMES_SYSTEM_CALL = 1 << 15,
	ENTERS_KERNEL_THREAD = 1 << 16,
	MAPS_MEMORY = 1 << 17, /* mmap()'s own frames can vanish in tail calls. */
};

static const struct {
	enum role role;
	const char *functions;
} kernel_roles[] = {
	{ IS_LOCK_CODE,
	  "[spinlock* [mutex-* [rw* [rt-* [percpu-* [semaphore* [lock:* [lock] _raw_* do_raw_* "
	  "arch_local_irq_* *_spin_lock_slowpath pv_wait_* mutex_lock* __mutex_lock* "
	  "ww_mutex_lock* __ww_mutex_lock* rt_mutex_* __rt_mutex_* rt_spin_lock rtlock_* rwbase_* "
	  "down down_* __down* rwsem_* percpu_down_* __percpu_down_* percpu_rwsem_wait" },
	{ IS_RWSEM_CODE, "rwsem_* down_read* down_write*" },
	{ ENDS_INTERRUPTS_OFF, "_raw_spin_unlock_irq* _raw_read_unlock_irq* _raw_write_unlock_irq* "
			       "arch_local_irq_enable arch_local_irq_restore finish_task_switch" },
	{ IS_FUTEX_CALL, FUTEX_FUNCTIONS },
	{ ENTERS_INTERRUPT, INTERRUPT_FUNCTIONS },
	{ ENTERS_SOFTIRQ, SOFTIRQ_FUNCTIONS },
	{ ENTERS_FAULT, FAULT_FUNCTIONS },
	{ ENTERS_NESTED_FAULT, NESTED_FAULT_FUNCTIONS },
	{ ENTERS_SYSTEM_CALL, SYSTEM_CALL_FUNCTIONS },
	{ NAMES_SYSTEM_CALL,
	  "__x64_sys_* __arm64_sys_* __ia32_sys_* __se_sys_* __do_sys_* ksys_read "
	  "ksys_write" },
	{ ENTERS_KERNEL_THREAD, "kthread" },
	{ MAPS_MEMORY, "vm_mmap_pgoff" },
};

/* The list is strict, because a function that only mentions a spinlock may be its holder. */
static const char user_spin_functions[] =
	"*spin_lock *spin_lock_slow* *spinlock_lock *spinlock_acquire *spin_acquire ngx_spinlock "
	"*SpinLock::lock* *SpinLock::Lock* *SpinLock::SlowLock* *SpinLock::SpinLoop* "
	"*Spinlock::lock* *spinlock::lock* *SpinMutex::lock* *SpinWait* SpinPause "
	"ObjectMonitor::TrySpin* s_lock perform_spin_delay ut_delay runtime.procyield* "
	"malloc_mutex_lock_slow";

static uint32_t find_roles(const struct profile *profile, uint32_t frame)
{
	const char *text = profile_frame_text(profile, frame);
	const struct module *module =
		profile_module(profile, profile_frame(profile, frame)->module);
	size_t length;
	enum frame_kind kind = frame_name_kind(text, &length);
	uint32_t roles = IS_KNOWN;

	if (kind == FRAME_INCOMPLETE || kind == FRAME_GUEST || frame_kind_is_wait(kind))
		return roles | IS_MARKER;
	if (kind == FRAME_KERNEL) {
		for (size_t i = 0; i < ARRAY_SIZE(kernel_roles); i++)
			if (name_list_has(kernel_roles[i].functions, text))
				roles |= kernel_roles[i].role;
		return roles | IN_KERNEL | (spin_kind_of_function(text) ? SPINS | IS_LOCK_CODE : 0);
	}
	if (name_list_has(C_LIBRARIES, basename(profile_string(profile, module->path))))
		roles |= IN_C_LIBRARY;
	if (name_list_has(user_spin_functions, text))
		roles |= SPINS;
	return roles | (kind == FRAME_INLINED ? IS_INLINED : 0);
}

struct classification {
	struct stack_classifier *classifier;
	struct stack stack;
	struct stack_traits found;
};

static bool has_role(const struct classification *work, size_t depth, uint32_t roles)
{
	if (!depth || depth >= work->stack.depth)
		return false;

	uint32_t frame = work->stack.frames[depth];
	uint32_t *known = vec_grow_to(&work->classifier->roles, frame);

	*known = *known ?: find_roles(work->classifier->functions.profile, frame);
	return *known & roles;
}

/* Returns the depth of the innermost kernel frame with one of the roles, or 0. */
static size_t find_in_kernel(const struct classification *work, uint32_t roles)
{
	for (size_t depth = work->stack.depth; depth-- > work->found.kernel_from;)
		if (has_role(work, depth, roles))
			return depth;
	return 0;
}

static uint32_t name_at(const struct classification *work, size_t depth)
{
	struct function_table *functions = &work->classifier->functions;

	return depth && !has_role(work, depth, IS_MARKER)
		       ? function_at(functions, function_of(functions, work->stack, depth))->name
		       : 0;
}

/* Goes towards the root, and returns the first depth that has none of the roles, or 0. */
static size_t skip(const struct classification *work, size_t depth, uint32_t roles)
{
	while (has_role(work, depth, roles))
		depth--;
	return depth;
}

static uint32_t find_entry(const struct classification *work)
{
	static const struct {
		enum role role;
		const char *name;
	} entries[] = { { ENTERS_SOFTIRQ, "softirq" },
			{ ENTERS_INTERRUPT, "interrupt" },
			{ ENTERS_NESTED_FAULT, "nested page fault" },
			{ ENTERS_FAULT, "page fault" },
			{ NAMES_SYSTEM_CALL, NULL },
			{ MAPS_MEMORY, "mmap()" },
			{ ENTERS_SYSTEM_CALL, "system call" },
			{ ENTERS_KERNEL_THREAD, "kernel thread" } };
	struct dict *strings = &work->classifier->functions.strings;

	for (size_t i = 0; i < ARRAY_SIZE(entries); i++) {
		size_t depth = find_in_kernel(work, entries[i].role);

		if (!depth)
			continue;
		if (entries[i].name)
			return dict_add_text(strings, entries[i].name);

		const char *name =
			strstr(stack_trait_name(work->classifier, name_at(work, depth)), "sys_");

		name += strlen("sys_");

		autofree char *call = must_asprintf("%.*s()", (int)strcspn(name, "."), name);

		return dict_add_text(strings, call);
	}
	return 0;
}

static void find_kernel_spin(struct classification *work)
{
	const struct profile *profile = work->classifier->functions.profile;
	struct stack_traits *found = &work->found;
	size_t leaf = work->stack.depth - 1, spins_at = find_in_kernel(work, SPINS);
	size_t lock_caller = skip(work, spins_at ?: leaf, IS_LOCK_CODE);

	if (spins_at) {
		/* An rwlock's waiters queue on a spinlock inside it. */
		for (size_t depth = spins_at; depth > lock_caller; depth--) {
			enum spin_kind kind = spin_kind_of_function(
				profile_frame_text(profile, work->stack.frames[depth]));

			found->spin = kind ?: found->spin;
		}
		if (found->spin == SPIN_MUTEX && has_role(work, lock_caller + 1, IS_RWSEM_CODE))
			found->spin = SPIN_RWSEM;
	} else if (has_role(work, leaf, ENDS_INTERRUPTS_OFF)) {
		found->spin = SPIN_INTERRUPTS_OFF;
	} else if (find_in_kernel(work, IS_FUTEX_CALL)) {
		found->spin = SPIN_FUTEX;
		found->lock_caller = found->user_code;
		return;
	}
	found->lock_caller =
		has_role(work, lock_caller, IN_KERNEL) ? name_at(work, lock_caller) : 0;
}

/* A sample spins if it is in the lock function, in code inlined there, or in libc below it. */
static void find_user_spin(struct classification *work, size_t user_leaf)
{
	size_t depth = user_leaf;

	while (!has_role(work, depth, SPINS) && has_role(work, depth, IS_INLINED | IN_C_LIBRARY))
		depth--;
	if (!has_role(work, depth, SPINS))
		return;
	work->found.spin = SPIN_USER;
	work->found.lock_caller = work->found.user_code = name_at(work, skip(work, depth, SPINS));
}

static void classify(struct classification *work)
{
	struct stack_traits *found = &work->found;
	bool is_wait = wait_leaf_of_stack(work->classifier->functions.profile, work->stack).is_wait;

	if (is_wait)
		found->waits_at = function_self_depth(&work->classifier->functions, work->stack);
	work->stack.depth -= is_wait;

	size_t leaf = work->stack.depth - 1, user_leaf = skip(work, leaf, IN_KERNEL);

	found->kernel_from = user_leaf + 1;

	size_t interrupt = find_in_kernel(work, ENTERS_INTERRUPT | ENTERS_SOFTIRQ);

	found->kernel_from = interrupt ?: found->kernel_from;
	found->leaf = name_at(work, skip(work, leaf, IS_INLINED));
	found->entry = find_entry(work);
	/* The code that an interrupt lands on has no part in the interrupt's work. */
	if (!interrupt) {
		size_t own_code = skip(work, user_leaf - has_role(work, user_leaf, IS_MARKER),
				       IN_C_LIBRARY | IS_INLINED);

		found->user_code =
			name_at(work, own_code) ?: name_at(work, skip(work, user_leaf, IS_INLINED));
	}
	if (is_wait) {
		found->user_code = name_at(work, found->waits_at);
		return;
	}
	if (user_leaf < leaf)
		find_kernel_spin(work);
	if (!interrupt && !found->spin)
		find_user_spin(work, user_leaf);
}

struct stack_traits stack_traits_of(struct stack_classifier *classifier,
				    const struct profile *profile, uint32_t stack)
{
	struct stack_traits *known = vec_grow_to(&classifier->stacks, stack);

	if (!known->is_known) {
		struct classification work = { classifier,
					       profile_stack(profile, stack),
					       { .is_known = true } };

		classifier->functions.profile = profile;
		dict_add_text(&classifier->functions.strings, "");
		classify(&work);
		*known = work.found;
	}
	return *known;
}

void stack_classifier_free(struct stack_classifier *classifier)
{
	function_table_free(&classifier->functions);
	vec_free(&classifier->roles);
	vec_free(&classifier->stacks);
}
