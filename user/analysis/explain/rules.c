#include "analysis/explain/rules.h"

#include "model/name_list.h"

#define SPINLOCKS (1 << SPIN_SPINLOCK | 1 << SPIN_PARAVIRT | 1 << SPIN_RWLOCK)
#define MEMORY_CLUES "cpu.sys free free-in-huge-blocks memory-pressure direct-reclaim "
#define KERNEL_PROFILE "report --mode kernel"

/* clang-format off */
const struct rule rules[] = {
	{ "cgroup-throttling", "CPU limit reached",
	  .method = VITAL_EACH, .of = { VITAL_CGROUP_THROTTLED_TIME, "*" },
	  .unit = "cores held back", .least_change = 0.1, .severity = 3,
	  .clues = "cpu-pressure",
	  .inference = "Its threads were ready to run, and the cgroup's quota kept them waiting.",
	  .advice = "Raise or remove the CPU limit, or give the program no more threads than the "
		    "limit has cores (GOMAXPROCS, -XX:ActiveProcessorCount).",
	  .command = "stat --by cgroup" },

	{ "huge-page-faults", "Huge-page faults",
	  .functions = "do_huge_pmd_* __do_huge_pmd_*",
	  .least_change = 0.2, .least_share = 0.15, .severity = 3,
	  .clues = MEMORY_CLUES "compaction-stalls huge-faults huge-fallbacks",
	  .inference = "Threads touched memory that is backed by transparent huge pages, and each "
		       "fault had to find and clear one.",
	  .advice = "Back virtual machines and other large programs with hugetlbfs pages reserved "
		    "at boot. Otherwise set /sys/kernel/mm/transparent_hugepage/defrag to defer, "
		    "and keep more memory free (vm.watermark_scale_factor).",
	  .command = "flame -o episode.svg --mode kernel" },

	{ "compaction", "Memory compaction",
	  .functions = "compact_zone try_to_compact_pages kcompactd",
	  .least_change = 0.2, .least_share = 0.2, .severity = 3, .follows = "huge-page-faults",
	  .clues = MEMORY_CLUES "compaction-stalls",
	  .inference = "The kernel moved pages to make large free blocks.",
	  .advice = "Keep more memory free, reserve huge pages at boot, or lower "
		    "vm.compaction_proactiveness.",
	  .command = KERNEL_PROFILE },

	{ "reclaim", "Memory reclaim",
	  .functions = "try_to_free_pages try_to_free_mem_cgroup_pages balance_pgdat node_reclaim",
	  .least_change = 0.2, .least_share = 0.2, .severity = 3,
	  .follows = "huge-page-faults compaction",
	  .clues = MEMORY_CLUES "background-reclaim swapped-out",
	  .inference = "The host, a NUMA node or a cgroup was short of memory.",
	  .advice = "Raise the memory limit or move work away. On NUMA hosts, check that "
		    "vm.zone_reclaim_mode is 0.",
	  .command = KERNEL_PROFILE },

	{ "nested-page-faults", "KVM nested page faults",
	  .functions = NESTED_FAULT_FUNCTIONS,
	  .least_change = 0.2, .least_share = 0.2, .severity = 3,
	  .clues = "cpu.sys cpu.guest free huge-fallbacks",
	  .inference = "A guest touched memory that the host had not mapped: it was starting, being "
		       "migrated or ballooned, or its pages had been moved.",
	  .advice = "Preallocate the guest's memory on hugetlbfs, and turn off "
		    "kernel.numa_balancing and KSM for it.",
	  .command = KERNEL_PROFILE },

	{ "halt-polling", "KVM halt polling",
	  .functions = "kvm_vcpu_halt kvm_vcpu_block",
	  .least_change = 0.3, .least_share = 0.3, .severity = 2,
	  .clues = "cpu.sys cpu.guest",
	  .inference = "Idle vCPUs woke so often that KVM polled instead of letting them sleep.",
	  .advice = "Lower /sys/module/kvm/parameters/halt_poll_ns, unless the guests' wake-up "
		    "latency matters more than the CPU time.",
	  .command = "stat --by vm" },

	{ "fork-storm", "Fork storm",
	  .functions = "kernel_clone do_exit do_execveat_common bprm_execve kernel_wait4",
	  .least_change = 0.15, .least_share = 0.15, .severity = 2,
	  .clues = "cpu.sys page-faults context-switches",
	  .inference = "Processes or threads were started and ended at a high rate.",
	  .advice = "Look for a shell loop, a probe or a service that keeps crashing. Keep workers "
		    "alive, and cap the cgroup with pids.max.",
	  .command = "report --sort comm" },

	{ "page-fault-storm", "Page-fault and mmap storm",
	  .functions = FAULT_FUNCTIONS " *_sys_mmap *_sys_munmap *_sys_mremap *_sys_mprotect "
		       "*_sys_madvise *_sys_brk vm_mmap_pgoff",
	  .least_change = 0.25, .least_share = 0.35, .severity = 2,
	  .clues = "cpu.sys page-faults major-faults free",
	  .inference = "Memory was touched for the first time, or given back and taken again.",
	  .advice = "Reuse buffers, or have the allocator keep memory (MALLOC_MMAP_THRESHOLD_ and "
		    "MALLOC_TRIM_THRESHOLD_ for glibc).",
	  .command = "flame -o episode.svg --mode kernel" },

	{ "futex-contention", "Contention on a futex bucket",
	  .functions = FUTEX_FUNCTIONS, .spin_kinds = SPINLOCKS,
	  .least_change = 0.08, .least_share = 0.08, .severity = 3,
	  .clues = "cpu.sys context-switches",
	  .inference = "Many threads used one futex, or futexes that share a hash bucket.",
	  .advice = "Split the program's lock or condition variable, or run fewer threads on it.",
	  .command = "locks" },

	{ "spinlock-contention", "Spinlock contention",
	  .spin_kinds = SPINLOCKS,
	  .least_change = 0.08, .least_share = 0.08, .severity = 3,
	  .clues = "cpu.sys cpu.steal",
	  .inference = "Several CPUs wanted one kernel lock at once. Samples show who waited, not "
		       "who held it.",
	  .advice = "Spread the work over more files, sockets or processes, or run it on fewer "
		    "threads.",
	  .command = "locks" },

	{ "mutex-contention", "Contention on a kernel mutex or rwsem",
	  .spin_kinds = 1 << SPIN_MUTEX | 1 << SPIN_RWSEM,
	  .least_change = 0.08, .least_share = 0.08, .severity = 3,
	  .clues = "cpu.sys context-switches",
	  .inference = "Threads spun while the lock's holder ran. Others may have slept on it, "
		       "which only `record --locks` shows.",
	  .advice = "Spread the work over more files, pipes or processes, or run it on fewer "
		    "threads.",
	  .command = "locks" },

	{ "interrupts-off", "Time with interrupts off",
	  .spin_kinds = 1 << SPIN_INTERRUPTS_OFF,
	  .least_change = 0.25, .least_share = 0.4, .severity = 2,
	  .clues = "cpu.sys context-switches",
	  .inference = "This is spinning for a lock or work under it. The timer cannot tell which.",
	  .advice = "Record with --locks=auto, or on x86-64 with -e cpu-clock,cycles, to see inside.",
	  .command = "locks" },

	{ "user-spinlock", "User-space spinlock",
	  .spin_kinds = 1 << SPIN_USER,
	  .least_change = 0.15, .least_share = 0.15, .severity = 3,
	  .clues = "cpu.usr cpu-pressure cpu.steal",
	  .inference = "By its name the function spins for a lock. That gets worse when the holder "
		       "is preempted or throttled.",
	  .advice = "Use a mutex that sleeps, shorten the work under the lock, or run no more "
		    "threads than CPUs.",
	  .command = "locks" },

	{ "softirq-storm", "Softirq storm",
	  .functions = SOFTIRQ_FUNCTIONS,
	  .least_change = 0.25, .least_share = 0.3, .severity = 2,
	  .clues = "cpu.softirq cpu.irq",
	  .inference = "Packets, timers or RCU callbacks came at a high rate. The processes may "
		       "only be those that were interrupted.",
	  .advice = "For packets, find their source, and spread them over CPUs with RSS or RPS.",
	  .command = KERNEL_PROFILE },

	{ "system-call-storm", "System-call storm",
	  .functions = SYSTEM_CALL_FUNCTIONS,
	  .least_change = 0.3, .least_share = 0.4, .severity = 2,
	  .clues = "cpu.sys context-switches",
	  .inference = "System calls were more frequent or slower. Samples cannot tell which.",
	  .advice = "Look for a busy loop, or for small reads and writes that could be batched. "
		    "`record -e syscalls:sys_enter_NAME` counts the calls.",
	  .command = "flame -o episode.svg" },

	{ "kernel-load", "More time in the kernel",
	  .mode = MODE_KERNEL,
	  .least_change = 0.4, .least_share = 0.5, .severity = 1.5,
	  .clues = "cpu.sys cpu.irq cpu.softirq",
	  .inference = "No known pattern accounts for it.",
	  .advice = "Start from the stacks that grew.",
	  .command = KERNEL_PROFILE },

	{ "guest-load", "More time in virtual machines",
	  .mode = MODE_GUEST,
	  .least_change = 0.4, .least_seconds = 3, .least_share = 0.5, .severity = 1,
	  .clues = "cpu.guest",
	  .inference = "The work was the guest's own, and the host cannot see into it.",
	  .advice = "Run flamelog inside the guest.",
	  .command = "stat --by vm" },

	{ "user-hotspot", "User-space hotspot",
	  .mode = MODE_USER, .is_for_each_function = true,
	  .least_change = 0.3, .least_seconds = 3, .least_share = 0.25, .severity = 1,
	  .clues = "cpu.usr cpu-pressure",
	  .inference = "One function was called more often, or took longer.",
	  .advice = "Check what changed at that time: a release, a job, or one costly request.",
	  .command = "report --lines" },

	{ "user-load", "More time in user code",
	  .mode = MODE_USER,
	  .least_change = 0.4, .least_seconds = 3, .least_share = 0.5, .severity = 1,
	  .clues = "cpu.usr cpu-pressure",
	  .inference = "It is spread over many functions, as a new job or more requests would be.",
	  .advice = "Check what started at that time.",
	  .command = "report --children" },

	{ "steal", "Steal time",
	  .method = VITAL_SUM, .of = { VITAL_CPU_STEAL, "*" },
	  .least_change = 0.25, .least_seconds = 3, .severity = 2,
	  .clues = "cpu-pressure",
	  .inference = "The hypervisor ran something else while this machine wanted its CPUs. The "
		       "processes here suffered it, and did not cause it.",
	  .advice = "Check the hypervisor's load and the instance's CPU credits, or move the machine.",
	  .command = "timeline --metric cpu.steal --by cpu" },

	{ "machine-checks", "Machine-check storm",
	  .method = VITAL_SUM, .of = { VITAL_MACHINE_CHECKS, "*/exceptions */corrected */deferred" },
	  .unit = "interrupts/s", .least_change = 1, .severity = 4,
	  .clues = "memory-errors cpu.irq",
	  .inference = "Hardware is reporting errors, most often a failing memory module.",
	  .advice = "Read rasdaemon's or the BMC's log, drain the host, and replace the part.",
	  .command = "stat --vitals --by cpu" },

	{ "memory-errors", "Corrected memory errors",
	  .method = VITAL_SUM, .of = { VITAL_EDAC_CORRECTED, "*" },
	  .unit = "errors/s", .least_change = 1, .severity = 4, .follows = "machine-checks",
	  .inference = "A memory module is failing.",
	  .advice = "Drain the host, and replace the module that EDAC names.",
	  .command = "stat --vitals" },

	{ "thermal-throttling", "Thermal throttling",
	  .method = VITAL_SUM, .of = { VITAL_THERMAL_THROTTLES, "*" },
	  .unit = "events/s", .least_change = 0.2, .severity = 3,
	  .inference = "The CPUs were too hot, and slowed down. The same work then takes more time.",
	  .advice = "Check the fans, the airflow and the inlet temperature.",
	  .command = "stat --vitals --by cpu" },

	{ "frequency-drop", "Frequency drop",
	  .method = VITAL_WHILE_BUSY, .of = { VITAL_FREQUENCY, "*" },
	  .unit = "MHz", .is_fall = true, .least_change = 400, .least_seconds = 10, .severity = 2,
	  .follows = "thermal-throttling",
	  .inference = "Busy CPUs ran slower. The same work then takes more time.",
	  .advice = "Check the governor, power caps and the power supplies.",
	  .command = "timeline --metric frequency.current" },

	{ "ipc-fall", "Fall in IPC",
	  .method = VITAL_RATIO, .of = { VITAL_CPU_COUNTER, "*/instructions" },
	  .per = { VITAL_CPU_COUNTER, "*/cycles" },
	  .unit = "instructions a cycle", .is_fall = true, .least_change = 0.2, .least_seconds = 10,
	  .severity = 2, .follows = "*-storm *-contention *-faults *-load user-* compaction reclaim",
	  .clues = "cache-misses",
	  .inference = "The CPUs stalled more, most often because a neighbour took the cache or the "
		       "memory bandwidth.",
	  .advice = "Find the process with the most cache misses, and move it or limit its cache.",
	  .command = "stat --by process" },
};
/* clang-format on */

const size_t rule_count = ARRAY_SIZE(rules);
_Static_assert(ARRAY_SIZE(rules) <= MAX_RULES, "a stack's rules are the bits of one word");
