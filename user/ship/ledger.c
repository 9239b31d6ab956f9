/*
 * A ledger is a folder. The file DAY, named by its number since 1970, is a log of that day's
 * changes, and only one day is in memory. The empty file DAY.ARCHIVE says that an archive has it.
 */
#include "ship/ledger.h"

#include <errno.h>
#include <sys/file.h>
#include <xxhash.h>

#include "base/clock.h"
#include "base/dict.h"
#include "base/io.h"
#include "base/log.h"
#include "base/text.h"

#define DRAFT_NAME "draft"
#define MAX_DAY_BYTES (256UL << 20)
/* A day's log is written anew when this many of its records no longer count. */
#define MAX_DEAD_RECORDS 256

struct record {
	uint64_t key;
	uint16_t minute; /* of the day */
	uint16_t is_present;
	uint32_t checksum; /* of the fields above */
};

#define ENTRY_SIZE offsetof(struct record, is_present)

struct ledger {
	char *path, *problem;
	int folder;
	/* The rest is about the day in memory. There is none if `file` is negative. */
	int file;
	int64_t day;
	struct dict entries;
	VEC(struct record) latest; /* for each entry */
	size_t record_count, present_count;
	bool has_changed;
};

static uint32_t checksum_of(const struct record *record)
{
	return XXH3_64bits(record, offsetof(struct record, checksum));
}

static struct record record_of(int64_t minute, uint64_t key, bool is_present)
{
	struct record record = { key, minute % DAY / MINUTE, is_present };

	record.checksum = checksum_of(&record);
	return record;
}

static int note_failure(struct ledger *ledger, int error)
{
	if (!ledger->problem)
		ledger->problem = must_asprintf("cannot keep what was sent in %s: %s", ledger->path,
						strerror(-error));
	return error;
}

static void apply(struct ledger *ledger, const struct record *record)
{
	struct record *latest =
		vec_grow_to(&ledger->latest, dict_add(&ledger->entries, record, ENTRY_SIZE));

	ledger->present_count -= latest->is_present;
	ledger->present_count += record->is_present;
	*latest = *record;
}

/* If this fails, the longer log stays, and says the same. */
static void compact(struct ledger *ledger)
{
	autofree char *name = must_asprintf("%ld", ledger->day);
	autoclose int draft =
		openat(ledger->folder, DRAFT_NAME, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
	autobuf struct buf records = {};

	vec_each(record, &ledger->latest)
		if (record->is_present)
			buf_add(&records, record, sizeof(*record));
	if (draft < 0 || write_all(draft, records.at, records.len) || fdatasync(draft) ||
	    renameat(ledger->folder, DRAFT_NAME, ledger->folder, name))
		unlinkat(ledger->folder, DRAFT_NAME, 0);
}

static void unload_day(struct ledger *ledger)
{
	if (ledger->has_changed) {
		fdatasync(ledger->file);
		if (ledger->record_count - ledger->present_count >= MAX_DEAD_RECORDS)
			compact(ledger);
		fsync(ledger->folder);
	}
	close_at(&ledger->file);
	dict_free(&ledger->entries);
	vec_free(&ledger->latest);
	ledger->record_count = ledger->present_count = 0;
	ledger->has_changed = false;
}

static int load_day(struct ledger *ledger, int64_t day)
{
	if (ledger->file >= 0 && ledger->day == day)
		return 0;
	unload_day(ledger);

	autofree char *name = must_asprintf("%ld", day);
	autoclose int file = openat(ledger->folder, name, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
	autobuf struct buf bytes = {};
	int error = file < 0 ? -errno : read_all(file, MAX_DAY_BYTES, &bytes);

	if (error)
		return note_failure(ledger, error);
	ledger->file = take_fd(&file);
	ledger->day = day;
	/* A torn record at the end is not counted, so the next one takes its place. */
	ledger->record_count = bytes.len / sizeof(struct record);
	for (size_t i = 0; i < ledger->record_count; i++) {
		const struct record *record = (const struct record *)bytes.at + i;

		if (record->checksum == checksum_of(record))
			apply(ledger, record);
	}
	return 0;
}

static bool is_present(const struct ledger *ledger, struct record record)
{
	uint32_t number = dict_find(&ledger->entries, &record, ENTRY_SIZE);

	return number < ledger->latest.len && ledger->latest.at[number].is_present;
}

bool ledger_has(struct ledger *ledger, int64_t minute, uint64_t key)
{
	return load_day(ledger, minute / DAY) || is_present(ledger, record_of(minute, key, true));
}

static int change(struct ledger *ledger, int64_t day, struct record record)
{
	int error = load_day(ledger, day);

	if (error || is_present(ledger, record) == record.is_present)
		return error;

	ssize_t written = pwrite(ledger->file, &record, sizeof(record),
				 (off_t)(ledger->record_count * sizeof(record)));

	if (written != sizeof(record))
		return note_failure(ledger, written < 0 ? -errno : -ENOSPC);
	apply(ledger, &record);
	ledger->record_count++;
	ledger->has_changed = true;
	return 0;
}

int ledger_add(struct ledger *ledger, int64_t minute, uint64_t key)
{
	return change(ledger, minute / DAY, record_of(minute, key, true));
}

int ledger_remove(struct ledger *ledger, int64_t minute, uint64_t key)
{
	return change(ledger, minute / DAY, record_of(minute, key, false));
}

const char *ledger_problem(const struct ledger *ledger)
{
	return ledger->problem;
}

void ledger_lock(struct ledger *ledger)
{
	unload_day(ledger);
	free(ledger->problem);
	ledger->problem = NULL;
	if (flock(ledger->folder, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK) {
		log_info("waiting for another shipper, which also uses %s", ledger->path);
		flock(ledger->folder, LOCK_EX);
	}
}

void ledger_unlock(struct ledger *ledger)
{
	unload_day(ledger);
	flock(ledger->folder, LOCK_UN);
}

static char *suffix_of_archive(const string_vec *folders)
{
	uint64_t hash = 0;

	vec_each(folder, folders) {
		autofree char *real = realpath(*folder, NULL) ?: must_strdup(*folder);

		hash += XXH3_64bits(real, strlen(real));
	}
	return must_asprintf(".%016lx", hash);
}

static void release_day(struct ledger *ledger, const name_vec *names, const char *claim)
{
	autofree char *day = must_asprintf("%.*s", (int)strcspn(claim, "."), claim);
	size_t claims = 0;

	vec_each(name, names)
		claims += starts_with(*name, day) && (*name)[strlen(day)] == '.';
	if (claims == 1)
		unlinkat(ledger->folder, day, 0);
	unlinkat(ledger->folder, claim, 0);
}

void ledger_keep_only(struct ledger *ledger, const string_vec *folders, const catalog *files)
{
	autofree char *suffix = suffix_of_archive(folders);
	CLEANUP(dict_free) struct dict claims = {};
	CLEANUP(name_vec_free) name_vec names = {};

	unload_day(ledger);
	vec_each(file, files) {
		autofree char *claim = must_asprintf("%ld%s", file->minute / DAY, suffix);
		uint32_t known = dict_count(&claims);

		if (file->minute != MINUTE_UNKNOWN && dict_add_text(&claims, claim) == known)
			close_at(&(int){ openat(ledger->folder, claim,
						O_WRONLY | O_CREAT | O_CLOEXEC, 0600) });
	}
	/* An empty archive may be a disk that is not mounted. A renamed file may be of any day. */
	if (!files->len || files->at->minute == MINUTE_UNKNOWN ||
	    list_directory(ledger->folder, ".", &names))
		return;
	vec_each(name, &names)
		if (ends_with(*name, suffix) && dict_find_text(&claims, *name) == DICT_MISSING)
			release_day(ledger, &names, *name);
}

struct ledger *ledger_open(const char *state_folder, const char *destination)
{
	autofree char *path = must_asprintf("%s/ledger-%016lx", state_folder,
					    XXH3_64bits(destination, strlen(destination)));
	int error = make_directories(state_folder, 0700) ?: make_directories(path, 0700);
	autoclose int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (folder < 0 || access(path, W_OK)) {
		log_error("cannot keep what was sent in %s: %s. Name another folder with --state",
			  state_folder, strerror(error ? -error : errno));
		return NULL;
	}

	struct ledger *ledger = must_malloc(sizeof(*ledger));

	*ledger = (struct ledger){ must_strdup(path), .folder = take_fd(&folder), .file = -1 };
	return ledger;
}

void ledger_close(struct ledger *ledger)
{
	if (!ledger)
		return;
	unload_day(ledger);
	close(ledger->folder);
	free(ledger->path);
	free(ledger->problem);
	free(ledger);
}
