#include "store/retention/day_listing.h"

#include "base/text.h"
#include "store/archive/block_names.h"
#include "store/archive/timed_names.h"
#include "store/blocks/block.h"
#include "store/format/format.h"

void day_listing_free(struct day_listing *listing)
{
	vec_each(folder, &listing->folders)
		close(*folder);
	vec_each(file, &listing->files)
		free(file->name);
	vec_free(&listing->folders);
	vec_free(&listing->files);
	name_vec_free(&listing->event_folders);
}

static bool is_minute_name(const char *name, struct time_span *span)
{
	const char *rest = name_after_time(name, MINUTE_FORMAT, &span->start);

	if (rest && *rest == '-')
		rest += 1 + strspn(rest + 1, "0123456789");
	span->end = span->start + MINUTE;
	return rest && streq(rest, FINISHED_SUFFIX);
}

int64_t time_written(const struct stat *status)
{
	return MIN(MAX(status->st_mtime, 0), (INT64_MAX - DAY) / SECOND) * SECOND;
}

static void list_folder(int folder, const char *event_folder, struct day_listing *listing)
{
	CLEANUP(name_vec_free) name_vec names = {};
	struct stat status;

	if (folder < 0)
		return;
	vec_push(&listing->folders, folder);
	list_directory(folder, ".", &names);
	vec_each(name, &names) {
		struct kept_file file = { folder, .event_folder = event_folder };

		if (!event_folder && starts_with(*name, EVENT_FOLDER_PREFIX))
			vec_push(&listing->event_folders, must_strdup(*name));
		if (!(is_minute_name(*name, &file.span) ||
		      (!event_folder && block_name_parse(*name, &file.span, &file.is_block) &&
		       file.is_block)) ||
		    fstatat(folder, *name, &status, AT_SYMLINK_NOFOLLOW) ||
		    !S_ISREG(status.st_mode))
			continue;
		file.name = must_strdup(*name);
		file.aged_from = MAX(file.span.end, time_written(&status));
		file.bytes = status.st_blocks * 512;
		vec_push(&listing->files, file);
	}
}

static int open_folder(int parent, const char *name)
{
	return openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

int day_open(int archive, int64_t day)
{
	return open_folder(archive, utc_text(day, DAY_FORMAT).text);
}

/* A block comes after the minutes that it stands in for. */
static int compare_ends(const void *a, const void *b, void *context)
{
	const struct kept_file *left = a, *right = b;

	return COMPARE(left->span.end, right->span.end)
		       ?: COMPARE(right->span.start, left->span.start);
}

struct day_listing day_list(int archive, int64_t day)
{
	struct day_listing listing = {};

	list_folder(day_open(archive, day), NULL, &listing);
	vec_each(name, &listing.event_folders)
		list_folder(open_folder(listing.folders.at[0], *name), *name, &listing);
	vec_sort(&listing.files, compare_ends, NULL);
	return listing;
}

bool kept_file_delete(const struct kept_file *file)
{
	autoclose int fd =
		openat(file->folder, file->name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	struct frame_header header = {};

	read_at(fd, &header, sizeof(header), 0);

	bool is_own = file->is_block ? !memcmp(&header, BLOCK_TAG, strlen(BLOCK_TAG))
				     : header.magic == SKIPPABLE_MAGIC &&
					       !memcmp(header.tag, FRAME_TAG, sizeof(header.tag));

	return is_own && !unlinkat(file->folder, file->name, 0);
}
