#include "compact/compact.h"

#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "base/confine.h"
#include "base/io.h"
#include "base/log.h"
#include "base/text.h"
#include "compact/compact_day.h"
#include "store/archive/block_names.h"
#include "store/archive/catalog.h"
#include "store/archive/timed_names.h"
#include "store/format/format.h"
#include "store/retention/retention.h"

#define PROCESS_NAME "flamelog-blocks"
/* By then the recorder has usually finished the last minute's file. */
#define DELAY (20 * SECOND)
/* <linux/ioprio.h> has these only from Linux 5.15. */
#define IO_PRIORITY_OF_PROCESS 1
#define IDLE_IO_PRIORITY (3 << 13)

enum round {
	BY_HAND,      /* every byte of every day */
	FIRST_ROUND,  /* every day's indexes */
	USUAL_ROUND,  /* the indexes of today and yesterday */
	HOURLY_ROUND, /* those, and every byte of one day in turn */
};

struct day_folder {
	char *name;
	int64_t start;
};

typedef VEC(struct day_folder) day_folders;

/* Root must not parse or write in a folder that another user controls. */
static int become_owner(const char *path)
{
	struct stat folder;

	if (chdir(path) || stat(".", &folder))
		return fail(errno, "cannot open the archive %s: %m", path);
	if (geteuid() ? drop_privileges(geteuid(), getegid())
		      : drop_privileges(folder.st_uid, folder.st_gid))
		return fail(EPERM, "cannot become the owner of %s", path);
	sched_setscheduler(0, SCHED_IDLE, &(struct sched_param){});
	syscall(SYS_ioprio_set, IO_PRIORITY_OF_PROCESS, 0, IDLE_IO_PRIORITY);
	return 0;
}

static day_folders days_among(const name_vec *names)
{
	day_folders days = {};

	vec_each(name, names) {
		int64_t start;
		const char *rest = name_after_time(*name, DAY_FORMAT, &start);

		if (rest && !*rest)
			vec_push(&days, (struct day_folder){ *name, start });
	}
	return days;
}

static int64_t first_minute(const day_folders *days)
{
	CLEANUP(catalog_free) catalog files = {};

	if (days->len)
		catalog_list_with_thinned(days->at->name, ALL_TIME, &files);
	catalog_sort(&files);
	vec_each(file, &files)
		if (file->minute != MINUTE_UNKNOWN)
			return file->minute;
	return MINUTE_UNKNOWN;
}

static int shrink(uint64_t max_bytes)
{
	autoclose int folder = open(".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	CLEANUP(retention_free) struct retention retention;

	retention_init(&retention, folder, (struct retention_limits){ .max_bytes = max_bytes });
	while (!retention_enforce(&retention))
		sleep(1);
	return folder < 0 ? -EACCES : 0;
}

static int run_round(const char *path, enum round round, uint64_t max_bytes)
{
	CLEANUP(name_vec_free) name_vec names = {};
	int error = become_owner(path);
	int64_t now = clock_read(CLOCK_REALTIME);

	if (error)
		return error;
	if ((error = list_directory(AT_FDCWD, ".", &names)))
		return fail(-error, "cannot read %s: %s", path, strerror(-error));

	autovec day_folders days = days_among(&names);
	struct compaction compaction = { .eaten_minute = round == BY_HAND ? MINUTE_UNKNOWN
									  : first_minute(&days) };

	if (round == BY_HAND && !days.len)
		return fail(ENOENT, "%s holds no recording. Name an archive with --dir", path);
	/* Retention comes to the oldest day first, and people ask about the newest first. */
	for (size_t turn = 0; turn < days.len && error != -ENOSPC; turn++) {
		size_t i = turn ? days.len - turn : 0;
		int64_t since_end = now - days.at[i].start - DAY;

		compaction.checks_parts =
			round == BY_HAND || (round == HOURLY_ROUND && now / HOUR % days.len == i);
		compaction.spares_eaten_day = round > FIRST_ROUND && since_end > 3 * SHORTEST_BLOCK;
		if (round == BY_HAND)
			log_progress("flamelog: compacting %s", days.at[i].name);
		if (round <= FIRST_ROUND || compaction.checks_parts || since_end < HOUR)
			error = compact_day(days.at[i].name, days.at[i].start, &compaction)
					?: error;
	}
	if (round == BY_HAND && max_bytes && !error)
		error = shrink(max_bytes);
	if (round == BY_HAND)
		log_info("made %lu block%s in %s", compaction.blocks_made,
			 plural(compaction.blocks_made), path);
	return error ?: compaction.has_lasting_damage ? -EBADMSG : 0;
}

/* A child gives all of its memory back, and a file that crashes it harms nothing else. */
static int run_in_child(const char *path, enum round round, uint64_t max_bytes)
{
	pid_t child = fork_child();

	if (!child)
		exit_child(run_round(path, round, max_bytes) ? -EPERM : 0);

	int error = wait_for_child(child);

	/* The child has logged any error of its own. */
	if (error && error != -EPERM)
		log_warning("the compaction of %s was cut short. No sample is lost", path);
	return error;
}

bool compact_archive(const char *path, uint64_t max_bytes)
{
	return !run_in_child(path, BY_HAND, max_bytes);
}

void compact_forever(const char *path)
{
	sigset_t none;

	prctl(PR_SET_NAME, PROCESS_NAME);
	close_others((int[]){ STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO }, 3);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	/* Root needs its rights to become the archive's owner in each round. */
	if (geteuid())
		drop_privileges(geteuid(), getegid());
	for (enum round round = FIRST_ROUND;;) {
		if (!access(path, F_OK))
			run_in_child(path, round, 0);

		int64_t pause =
			SHORTEST_BLOCK -
			(clock_read(CLOCK_REALTIME) + SHORTEST_BLOCK - DELAY) % SHORTEST_BLOCK;

		nanosleep(&(struct timespec){ pause / SECOND, pause % SECOND }, NULL);
		round = clock_read(CLOCK_REALTIME) % HOUR < SHORTEST_BLOCK ? HOURLY_ROUND
									   : USUAL_ROUND;
	}
}
