#include "unit.h"

#include <ftw.h>

#include "base/clock.h"
#include "base/io.h"
#include "store/archive/catalog.h"
#include "store/archive/folder_locks.h"
#include "store/archive/store.h"
#include "store/format/segment.h"

#define MINUTE_START (INT64_C(1798192800) * SECOND)

struct sample_set {
	struct metadata metadata;
	struct profile profile;
};

static void sample_set_free(struct sample_set *set)
{
	metadata_free(&set->metadata);
	profile_free(&set->profile);
}

/* Few names in few modules, so that rows repeat and a name turns up in several modules. */
static void make_samples(struct sample_set *set, unsigned count)
{
	static const char *const names[] = { "main", "a b 12", "größe", "x;y", "work" };
	struct profile *profile = &set->profile;

	set->metadata = (struct metadata){ .id = "0123456789abcdef0123456789abcdef",
					   .minute = MINUTE_START,
					   .slice_ns = SECOND,
					   .period = 1000 };
	vec_push(&set->metadata.counters, (struct counter_metadata){ "page-faults" });
	profile_init(profile);
	while (count--) {
		uint32_t frames[4], depth = 1 + lrand48() % 4;
		struct site site = { { lrand48() % 3 << 40 },
				     0,
				     profile_add_string(profile, "a.c"),
				     lrand48() % 2 };
		struct task task = { lrand48() % 2, lrand48() % 2,
				     profile_add_string(profile, "/pod") };

		for (uint32_t i = 0; i < depth; i++)
			frames[i] = profile_add_frame(
				profile, names[lrand48() % 5], lrand48() % 2,
				profile_add_module(profile, names[lrand48() % 2], ""));

		struct row row = { .stack = dict_add(&profile->stacks, frames,
						     depth * sizeof(*frames)),
				   .slice = 59 * (lrand48() % 2),
				   .task = profile_intern(&profile->tasks, task),
				   .site = profile_intern(&profile->sites, site),
				   .cpu = lrand48() % 2,
				   .mixed = lrand48() % 2,
				   .samples = 1 + lrand48() % 3,
				   .weight = lrand48() };

		profile_add_row(profile, row, &(uint64_t){ lrand48() }, 1);
		set->metadata.seen = set->metadata.stored += row.samples;
	}
}

/* A sum that does not depend on numbering, order or the joining of rows. */
static uint64_t fingerprint(const struct profile *profile)
{
	uint64_t sum = 0;

	vec_each(row, &profile->rows) {
		const struct site *site = dict_key(&profile->sites, row->site);
		const struct task *task = dict_key(&profile->tasks, row->task);
		struct stack stack = profile_stack(profile, row->stack);
		autobuf struct buf text = {};
		uint64_t hash = 1;

		profile_fold_stack(profile, row->stack, &text);
		for (size_t i = 0; i < stack.depth; i++)
			buf_add_text(
				&text,
				profile_string(
					profile,
					((const struct module *)dict_key(
						 &profile->modules,
						 profile_frame(profile, stack.frames[i])->module))
						->path));
		buf_printf(&text, "%u %u %u %u %u %s %lu %s %u", row->slice, row->cpu, row->mixed,
			   task->pid, task->tid, profile_string(profile, task->cgroup),
			   site->address, profile_string(profile, site->file), site->line);
		vec_each(character, &text)
			hash = hash * 1099511628211 + (uint8_t)*character;
		sum += hash * (row->samples + 3 * row->weight +
			       7 * profile->counter_values.at[row->first_counter]);
	}
	return sum;
}

static enum segment_status read_back(struct cursor bytes, uint64_t *sum)
{
	CLEANUP(segment_free) struct segment segment;
	CLEANUP(profile_free) struct profile profile;

	profile_init(&profile);

	enum segment_status status =
		segment_open(&bytes, &segment) ?: segment_read(&segment, ALL_SECTIONS, &profile);

	*sum = fingerprint(&profile);
	return status;
}

TEST(what_is_written_is_read_back)
{
	for (unsigned count = 0; count < 5000; count = 3 * count + 1) {
		CLEANUP(sample_set_free) struct sample_set set;
		autobuf struct buf bytes = {};
		uint64_t after;

		make_samples(&set, count);

		uint64_t before = fingerprint(&set.profile);

		assert_int_equal(segment_write(&set.metadata, &set.profile, 3, &bytes), 0);
		assert_int_equal(read_back(cursor_over(bytes.at, bytes.len), &after), SEGMENT_OK);
		assert_int_equal(before, after);
	}
}

TEST(every_flipped_bit_and_every_truncation_is_detected)
{
	CLEANUP(sample_set_free) struct sample_set set;
	autobuf struct buf bytes = {};
	uint64_t sum;

	make_samples(&set, 20);
	assert_int_equal(segment_write(&set.metadata, &set.profile, 3, &bytes), 0);
	for (size_t bit = 0; bit < 8 * bytes.len; bit++) {
		uint8_t *byte = (uint8_t *)bytes.at + bit / 8;

		*byte ^= 1 << bit % 8;
		assert_int_not_equal(read_back(cursor_over(bytes.at, bytes.len), &sum), SEGMENT_OK);
		*byte ^= 1 << bit % 8;
		assert_int_equal(sum, 0);
	}
	for (size_t size = 0; size < bytes.len; size++)
		assert_int_equal(read_back(cursor_over(bytes.at, size), &sum), SEGMENT_TRUNCATED);
}

TEST(a_name_cannot_pass_for_another_kind)
{
	char text[FRAME_NAME_SIZE], long_name[3 * FRAME_NAME_SIZE] = "";
	size_t length;

	frame_name_make(text, "fake_[k]", FRAME_USER);
	assert_int_equal(frame_name_kind(text, &length), FRAME_USER);
	frame_name_make(text, "[incomplete:no-table]", FRAME_USER);
	assert_int_equal(frame_name_kind(text, &length), FRAME_USER);
	memset(long_name, '\n', sizeof(long_name) - 1);
	frame_name_make(text, long_name, FRAME_JIT);
	assert_int_equal(frame_name_kind(text, &length), FRAME_JIT);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
	return remove(path);
}

static void append_samples(struct store *store, int64_t minute)
{
	CLEANUP(sample_set_free) struct sample_set set;

	make_samples(&set, 10);
	set.metadata.minute = minute;

	CLEANUP(segment_body_free) struct segment_body body;

	assert_int_equal(segment_pack(&set.metadata, &set.profile, OPEN_LEVEL, &body), 0);
	assert_int_equal(store_append(store, &set.metadata, &body), 0);
}

static catalog list_all(const char *folder)
{
	catalog files = {};

	assert_int_equal(catalog_list(folder, (struct time_span){ 0, INT64_MAX }, &files), 0);
	catalog_sort(&files);
	return files;
}

TEST(a_minute_seen_twice_gets_two_files_and_a_crash_doubles_nothing)
{
	char folder[] = "/tmp/flamelog-unit-XXXXXX";
	struct store *store;

	assert_int_equal(store_open(mkdtemp(folder), NULL, &store), 0);
	append_samples(store, MINUTE_START);
	append_samples(store, MINUTE_START + MINUTE);
	append_samples(store, MINUTE_START);

	/* As if a crash had come after the finished file's rename, and before the open one's
	 * removal. */
	CLEANUP(catalog_free) catalog before = list_all(folder);
	autofree char *kept = must_asprintf("%s/kept", folder);

	assert_true(before.at[1].is_open);
	assert_int_equal(link(before.at[1].path, kept), 0);
	store_close(store);
	assert_int_equal(rename(kept, before.at[1].path), 0);
	assert_int_equal(store_open(folder, NULL, &store), 0);
	store_close(store);

	CLEANUP(catalog_free) catalog after = list_all(folder);

	assert_int_equal(after.len, 3);
	assert_true(ends_with(after.at[1].path, "/2026-12-25/20261225T100000Z-1.folded.zst"));
	assert_true(ends_with(after.at[0].path, "/2026-12-25/20261225T100000Z.folded.zst"));
	nftw(folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
}

TEST(no_reader_passes_for_a_recorder_that_leaves)
{
	char folder[] = "/tmp/flamelog-locks-XXXXXX";
	struct store *store;

	assert_non_null(mkdtemp(folder));

	autoclose int reader = readers_hold(folder, ALL_TIME);

	assert_int_equal(succession_look(folder), ARCHIVE_FREE);
	assert_int_equal(store_open(folder, NULL, &store), 0);
	assert_true(readers_are_at(store_folder(store), ALL_TIME));
	assert_int_equal(succession_look(folder), ARCHIVE_IN_USE);
	close_at(&reader);

	autoclose int announcement = succession_announce(folder);

	assert_int_equal(succession_look(folder), ARCHIVE_BEING_LEFT);
	assert_false(readers_are_at(store_folder(store), ALL_TIME));
	store_close(store);
	nftw(folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
}

RUN(CASE(no_reader_passes_for_a_recorder_that_leaves), CASE(what_is_written_is_read_back),
    CASE(every_flipped_bit_and_every_truncation_is_detected),
    CASE(a_name_cannot_pass_for_another_kind),
    CASE(a_minute_seen_twice_gets_two_files_and_a_crash_doubles_nothing))
