#include "base/confine.h"

#include <errno.h>
#include <grp.h>
#include <seccomp.h>
#include <signal.h>
#include <sys/capability.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#define MEMORY_LIMIT (UINT64_C(2) << 30)
#define INDEX_SIZE_LIMIT (UINT64_C(1) << 30)

int drop_privileges(uid_t uid, gid_t gid)
{
	cap_t none = cap_init();

	/* Only root must succeed. Another user may lack the right to switch, and need not. */
	if ((setgroups(0, NULL) || setresgid(gid, gid, gid) || setresuid(uid, uid, uid)) &&
	    !geteuid() && uid)
		return -EPERM;

	int error = cap_set_proc(none) ? -errno : 0;

	cap_free(none);
	/* Switching users clears the parent-death signal, so it is set again. */
	if (error || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) || prctl(PR_SET_DUMPABLE, 0) ||
	    prctl(PR_SET_PDEATHSIG, SIGKILL))
		return -EPERM;
	return 0;
}

int keep_only_right_to_read(void)
{
	cap_t reading = cap_from_text("cap_dac_read_search=ep"), none = cap_init();
	bool failed = cap_set_proc(reading) && cap_set_proc(none);

	cap_free(reading);
	cap_free(none);
	return failed ? -1 : prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
}

void lower_limit(int resource, rlim_t value)
{
	struct rlimit limit;

	getrlimit(resource, &limit);
	limit.rlim_cur = limit.rlim_max = MIN(value, limit.rlim_max);
	setrlimit(resource, &limit);
}

void close_others(const int *keep, size_t keep_count)
{
	for (unsigned first = 0;;) {
		unsigned next_kept = UINT_MAX;

		for (size_t i = 0; i < keep_count; i++)
			if ((unsigned)keep[i] >= first)
				next_kept = MIN(next_kept, (unsigned)keep[i]);
		if (next_kept > first)
			syscall(__NR_close_range, first, next_kept - 1, 0);
		if (next_kept == UINT_MAX)
			return;
		first = next_kept + 1;
	}
}

/* A forbidden call fails instead of killing, because libdw tries to open optional files. */
static int filter_system_calls(bool is_server)
{
	static const int allowed[] = {
		SCMP_SYS(read),	  SCMP_SYS(pread64), SCMP_SYS(write),
		SCMP_SYS(close),  SCMP_SYS(brk),     SCMP_SYS(mmap),
		SCMP_SYS(munmap), SCMP_SYS(mremap),  SCMP_SYS(exit_group),
	};
	static const int for_servers[] = { SCMP_SYS(recvmsg), SCMP_SYS(sendmsg),
					   SCMP_SYS(setitimer), SCMP_SYS(clock_gettime) };
	scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ERRNO(EPERM));
	int error = filter ? 0 : -ENOMEM;

	for (size_t i = 0; i < ARRAY_SIZE(allowed) && !error; i++)
		error = seccomp_rule_add(filter, SCMP_ACT_ALLOW, allowed[i], 0);
	for (size_t i = 0; is_server && i < ARRAY_SIZE(for_servers) && !error; i++)
		error = seccomp_rule_add(filter, SCMP_ACT_ALLOW, for_servers[i], 0);
	error = error ?: seccomp_load(filter);
	seccomp_release(filter);
	return error;
}

/*
 * The hard limit sends SIGKILL, which the parent could not tell from the OOM killer. So the soft
 * limit is set one second lower, and its SIGXCPU ends the process first.
 */
static void limit_cpu_time(unsigned seconds)
{
	struct rlimit limit;
	sigset_t passed;

	lower_limit(RLIMIT_CPU, seconds + 1);
	getrlimit(RLIMIT_CPU, &limit);
	limit.rlim_cur = limit.rlim_max - 1;
	setrlimit(RLIMIT_CPU, &limit);
	signal(SIGXCPU, SIG_DFL);
	sigemptyset(&passed);
	sigaddset(&passed, SIGXCPU);
	sigprocmask(SIG_UNBLOCK, &passed, NULL);
}

static int confine_as(bool is_server, const int *keep, size_t keep_count, unsigned cpu_seconds)
{
	close_others(keep, keep_count);
	lower_limit(RLIMIT_DATA, MEMORY_LIMIT);
	lower_limit(RLIMIT_AS, 4 * MEMORY_LIMIT);
	limit_cpu_time(cpu_seconds);
	lower_limit(RLIMIT_FSIZE, INDEX_SIZE_LIMIT);
	lower_limit(RLIMIT_CORE, 0);
	return drop_privileges(NOBODY, NOBODY) ?: filter_system_calls(is_server);
}

int confine(const int *keep, size_t keep_count, unsigned cpu_seconds)
{
	return confine_as(false, keep, keep_count, cpu_seconds);
}

int confine_server(const int *keep, size_t keep_count, unsigned cpu_seconds)
{
	return confine_as(true, keep, keep_count, cpu_seconds);
}

pid_t fork_child(void)
{
	pid_t child = fork();

	if (!child)
		prctl(PR_SET_PDEATHSIG, SIGKILL);
	return child;
}

void exit_child(int error)
{
	_exit(-error);
}

static bool is_own_fault(int signal)
{
	static const int faults[] = { SIGSEGV, SIGBUS, SIGILL,	SIGFPE, SIGABRT,
				      SIGTRAP, SIGSYS, SIGXCPU, SIGXFSZ };

	for (size_t i = 0; i < ARRAY_SIZE(faults); i++)
		if (signal == faults[i])
			return true;
	return false;
}

int wait_for_child(pid_t child)
{
	int status;

	if (child < 0 || TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) < 0)
		return -EAGAIN;
	if (WIFEXITED(status))
		return -WEXITSTATUS(status);
	return is_own_fault(WTERMSIG(status)) ? -ENOEXEC : -EINTR;
}
