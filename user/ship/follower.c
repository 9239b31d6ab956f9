#include "ship/follower.h"

#include <sys/stat.h>

#include "base/clock.h"
#include "base/io.h"
#include "base/log.h"
#include "base/system/random.h"
#include "base/text.h"
#include "store/archive/claims.h"

/*
 * Most rounds list only recent files. Listing a month takes a while, and only an import or a step
 * of the clock adds an old minute.
 */
#define FULL_LISTING_INTERVAL (10 * MINUTE)
#define RECENT_TIME HOUR
#define FIRST_BACKOFF SECOND
#define LONGEST_BACKOFF (5 * MINUTE)
#define TRIES_FOR_ONCE 3

struct follower {
	const struct follow_options *options;
	struct destination *destination;
	struct dict done;	/* the version of each file that was sent */
	struct dict unreadable; /* the paths of the files that could not be read */
	int64_t next_full_listing;
	uint64_t too_old; /* files skipped for their age, and not yet logged */
	int64_t too_old_until;
	bool has_unlisted_folder, has_refusals;
};

static bool has_path(const struct dict *paths, const char *path)
{
	return dict_find_text(paths, path) != DICT_MISSING;
}

/*
 * Identifies a file by its path and mtime. The path alone is not enough: if the archive is emptied,
 * the recorder gives the rest of that minute the same name again.
 */
static char *version_of(const struct archive_file *file)
{
	struct stat status = {};

	stat(file->path, &status);
	return must_asprintf("%s %ld.%ld", file->path, status.st_mtim.tv_sec,
			     status.st_mtim.tv_nsec);
}

bool file_batch_read(const struct file_batch *batch, const struct archive_file *file,
		     struct chunk_request request)
{
	struct follower *follower = batch->follower;
	autofree char *problem = NULL;

	if (!follower->options->are_bundles && file_is_bundle(file->path))
		problem = must_asprintf("%s is a bundle among a host's own minutes", file->path);
	else
		chunks_read(file, &request, &problem);
	if (problem && !has_path(&follower->unreadable, file->path))
		log_warning("%s, so it is not sent", problem);
	if (problem)
		dict_add_text(&follower->unreadable, file->path);
	return !problem;
}

static void list_files(struct follower *follower, int64_t since, catalog *files)
{
	bool has_said = follower->has_unlisted_folder;

	follower->has_unlisted_folder = false;
	vec_each(dir, &follower->options->dirs) {
		int error = catalog_list(*dir, (struct time_span){ since, INT64_MAX }, files);

		if (error && !has_said)
			(follower->options->once ? log_error : log_warning)("cannot read %s: %s",
									    *dir, strerror(-error));
		follower->has_unlisted_folder |= error != 0;
	}
	catalog_sort(files);
}

/* Forgets the files that retention has deleted, and gives the unreadable ones another try. */
static void renew_done(struct follower *follower, const catalog *files)
{
	struct dict kept = {};

	vec_each(file, files) {
		autofree char *version = version_of(file);

		if (has_path(&follower->done, version) &&
		    !has_path(&follower->unreadable, file->path))
			dict_add_text(&kept, version);
	}
	dict_free(&follower->done);
	follower->done = kept;
}

static bool is_ledger_well(struct destination *destination)
{
	const char *problem = destination->ledger ? ledger_problem(destination->ledger) : NULL;

	if (problem)
		destination->problem = problem;
	return !problem;
}

static bool send_all(struct follower *follower, const catalog *files, const name_vec *versions)
{
	struct destination *destination = follower->destination;
	bool is_all_sent = true;

	for (size_t first = 0, end = 0; first < files->len; first = end) {
		while (end < files->len &&
		       files->at[end].minute / DAY == files->at[first].minute / DAY)
			end++;

		struct file_batch batch = { files->at + first, end - first, follower };
		bool is_sent = destination->send(destination, &batch);

		if (!is_ledger_well(destination) || (!is_sent && !destination->can_go_on))
			return false;
		for (size_t i = first; is_sent && i < end; i++)
			dict_add_text(&follower->done, versions->at[i]);
		is_all_sent &= is_sent;
	}
	return is_all_sent;
}

static bool run_round(struct follower *follower)
{
	struct destination *destination = follower->destination;
	bool is_full = monotonic_now() >= follower->next_full_listing;
	int64_t now = clock_read(CLOCK_REALTIME);
	CLEANUP(catalog_free) catalog files = {};
	autovec catalog waiting = {};
	CLEANUP(name_vec_free) name_vec versions = {};

	list_files(follower, is_full ? 0 : now - RECENT_TIME - follower->options->interval, &files);
	if (is_full)
		renew_done(follower, &files);
	if (is_full && destination->ledger && !follower->has_unlisted_folder)
		ledger_keep_only(destination->ledger, &follower->options->dirs, &files);

	int64_t counted_until = follower->too_old_until;

	vec_each(file, &files) {
		autofree char *version = version_of(file);

		if (file->is_open || has_path(&follower->done, version))
			continue;
		if (!destination->max_age || file->minute == MINUTE_UNKNOWN ||
		    file->minute >= now - destination->max_age) {
			vec_push(&waiting, *file);
			vec_push(&versions, must_strdup(version));
		} else if (file->minute >= counted_until) {
			follower->too_old++;
			follower->too_old_until = file->minute + MINUTE;
		}
	}
	if (!send_all(follower, &waiting, &versions) ||
	    (destination->finish && !destination->finish(destination)))
		return false;
	if (is_full && !follower->has_unlisted_folder)
		follower->next_full_listing = monotonic_now() + FULL_LISTING_INTERVAL;
	return true;
}

static void tell_of_refusals(struct follower *follower)
{
	struct destination *destination = follower->destination;

	if (destination->refusals)
		log_warning(
			"%s has refused all or part of %lu request%s. One that it refused whole "
			"is tried again when the shipper next starts",
			destination->name, destination->refusals, plural(destination->refusals));
	follower->has_refusals |= destination->refusals > 0;
	destination->refusals = 0;
}

static bool run_round_in_turn(struct follower *follower)
{
	struct destination *destination = follower->destination;

	destination->least_wait = 0;
	destination->has_advanced = false;
	if (!destination->prepare(destination))
		return false;
	if (destination->ledger)
		ledger_lock(destination->ledger);

	bool is_sent = run_round(follower);

	if (destination->ledger)
		ledger_unlock(destination->ledger);
	tell_of_refusals(follower);
	return is_ledger_well(destination) && is_sent;
}

/* Returns from half of the time to all of it, so that a fleet's hosts do not all send at once. */
static int64_t with_jitter(int64_t time)
{
	return time / 2 + (int64_t)(random_number() % (time / 2 / MILLISECOND + 1)) * MILLISECOND;
}

static void pause_for(int64_t time)
{
	nanosleep(&(struct timespec){ time / SECOND, time % SECOND }, NULL);
}

static bool run_until_it_works(struct follower *follower)
{
	const struct destination *destination = follower->destination;
	int64_t backoff = FIRST_BACKOFF;

	for (int tries = 1; !run_round_in_turn(follower); tries++) {
		if (destination->has_advanced) {
			backoff = FIRST_BACKOFF;
			tries = 1;
		}

		int64_t wait = destination->least_wait + with_jitter(backoff);

		if (follower->options->once && tries == TRIES_FOR_ONCE) {
			log_error("%s at %s: %s", destination->name, destination->url,
				  destination->problem);
			return false;
		}
		log_warning("%s at %s: %s. The next try is in %s", destination->name,
			    destination->url, destination->problem,
			    duration_text((double)wait).text);
		pause_for(wait);
		backoff = MIN(2 * backoff, LONGEST_BACKOFF);
		follower->next_full_listing = 0;
	}
	if (backoff != FIRST_BACKOFF)
		log_info("%s takes minutes again", destination->name);
	return true;
}

static void tell_of_too_old(struct follower *follower)
{
	const struct destination *destination = follower->destination;

	if (follower->too_old)
		log_warning("%lu minute%s too old for %s, which takes none from before %s",
			    follower->too_old, follower->too_old == 1 ? " is" : "s are",
			    destination->name,
			    time_text(clock_read(CLOCK_REALTIME) - destination->max_age).text);
	follower->too_old = 0;
}

static void print_outcome(struct follower *follower)
{
	const struct destination *destination = follower->destination;

	if (destination->tell_outcome)
		destination->tell_outcome(destination);
	else
		log_info("sent %lu minute%s with %lu samples to %s; %lu had been sent before",
			 destination->minutes_sent, plural(destination->minutes_sent),
			 destination->samples_sent, destination->url, destination->minutes_skipped);
	tell_of_too_old(follower);
}

bool follow(const struct follow_options *options, struct destination *destination)
{
	struct follower follower = { options, destination };
	bool is_sent = run_until_it_works(&follower);

	if (is_sent)
		print_outcome(&follower);
	while (!options->once) {
		pause_for(with_jitter(options->interval));
		run_until_it_works(&follower);
		tell_of_too_old(&follower);
	}
	is_sent &= !dict_count(&follower.unreadable) && !follower.has_unlisted_folder &&
		   !follower.has_refusals;
	dict_free(&follower.done);
	dict_free(&follower.unreadable);
	return is_sent;
}
