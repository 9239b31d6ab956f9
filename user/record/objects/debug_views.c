#include "record/objects/debug_views.h"

#include <errno.h>
#include <sys/mman.h>
#include <xxhash.h>

#include "base/io.h"
#include "record/objects/core/object.h"

/* Past this, the least recently used go. It leaves room below the kernel's limit on mappings. */
#define MAX_VIEWS 32768
/* A view that has no debug file is looked at again soon at first, and then this often. */
#define WATCH_INTERVAL MINUTE
#define MAX_WATCHED_AT_ONCE 64
/* Each holds a request. The others get their turn at a later drain. */
#define MAX_DUE 256
#define SERVER_INTERVAL HOUR
/* No root's key is as large. */
#define EVERY_ROOT UINT64_MAX

struct debug_view {
	struct entry entry;
	struct index *index;
	struct job_request *due_request; /* while it waits for a look */
	uint64_t stamp;			 /* of the files that the last search met */
	uint64_t checked_in;		 /* a batch */
	int64_t first_seen, search_at, watch_at;
	unsigned failures;
	bool is_busy;
};

static void destroy_view(struct entry *entry)
{
	struct debug_view *view = (struct debug_view *)entry;

	index_close(view->index);
	free(view->due_request);
}

static const struct entry_type own_type = { .destroy = destroy_view, .idle_limit_ns = 15 * MINUTE };
static const struct entry_type shared_type = { .destroy = destroy_view, .idle_limit_ns = DAY };

/* BPF knows nothing of views. */
static void remove_no_mark(void *marks, uint64_t key)
{
}

void debug_views_init(struct debug_views *views, struct helper *helper,
		      const struct registry *binaries, bool has_servers)
{
	*views = (struct debug_views){ helper,
				       binaries,
				       has_servers,
				       { .remove_mark = remove_no_mark,
					 .max_entries = MAX_VIEWS,
					 .max_bytes = UINT64_MAX,
					 .batch_ns = binaries->batch_ns,
					 .batch = binaries->batch },
				       .list = -1 };
}

void debug_views_free(struct debug_views *views)
{
	registry_free(&views->views);
	vec_free(&views->due);
	vec_free(&views->watched);
	if (views->helper)
		close_at(&views->list);
}

static uint64_t view_key(uint64_t binary, uint64_t root)
{
	return XXH3_64bits((uint64_t[]){ binary, root }, 2 * sizeof(uint64_t));
}

static struct debug_view *get_view(const struct debug_views *views, uint64_t key)
{
	return (struct debug_view *)registry_get(&views->views, key);
}

static struct debug_view *use_view(struct debug_views *views, uint64_t binary, uint64_t root)
{
	uint64_t key = view_key(binary, root);
	struct debug_view *view = registry_revive(&views->views, key);

	if (!view) {
		view = registry_add(&views->views, key,
				    root == EVERY_ROOT ? &shared_type : &own_type, sizeof(*view));
		view->first_seen = monotonic_now();
	}
	return view;
}

static void plan_watch(struct debug_view *view)
{
	int64_t now = monotonic_now();

	view->watch_at = now + MIN(SECOND + (now - view->first_seen) / 2, WATCH_INTERVAL);
}

static void plan_search(const struct debug_views *views, struct debug_view *view,
			const struct job_request *request, const struct job_reply *reply)
{
	bool is_missing = reply->error == -ENOENT && !request->links.has_debug_info;

	view->stamp = reply->debug_stamp;
	view->search_at = view->watch_at = INT64_MAX;
	if (is_missing || job_refused_input(reply->error)) {
		/* Only other files could give another result. */
		if (!request->links.has_debug_info)
			plan_watch(view);
		if (is_missing && views->has_servers)
			view->search_at = monotonic_now() + SERVER_INTERVAL;
	} else if (reply->error || reply->lacks_dwz) {
		view->search_at = monotonic_now() + job_retry_delay(view->failures++);
	}
}

static void search_done(void *context, const struct job_request *request,
			const struct job_reply *reply, int fd)
{
	struct debug_views *views = context;
	struct debug_view *view = get_view(views, view_key(request->key, request->sighting.root));
	struct entry *binary = registry_get(views->binaries, request->key);

	if (!view)
		return;

	struct index *index = reply->error ? NULL : index_open(fd);

	view->is_busy = false;
	plan_search(views, view, request, reply);
	if (!index)
		return;
	index_close(view->index);
	view->index = NULL;
	if (reply->is_shared) {
		/* The root's own view is needed again only if the shared one is evicted. */
		view->search_at = 0;
		view = use_view(views, request->key, EVERY_ROOT);
		index_close(view->index);
	}
	view->index = index;
	if (binary)
		object_rename(binary);
}

static job_done watch_done;

/* One job looks for many views, since forking it costs far more than a look. */
static void watch_due_views(struct debug_views *views)
{
	if (views->watched.len || !views->due.len)
		return;
	views->list = memfd_create("watched", MFD_CLOEXEC);
	while (views->due.len && views->watched.len < MAX_WATCHED_AT_ONCE) {
		struct debug_view *view = get_view(views, views->due.at[--views->due.len]);

		if (view && view->due_request) {
			write_all(views->list, view->due_request, sizeof(*view->due_request));
			vec_push(&views->watched, view->entry.key);
		}
	}
	if (views->watched.len)
		helper_submit_list(views->helper,
				   &(struct job_request){ .kind = JOB_DEBUG_WATCH,
							  .list_length = views->watched.len },
				   views->list, watch_done, views);
	else
		close_at(&views->list);
}

static void watch_done(void *context, const struct job_request *request,
		       const struct job_reply *reply, int fd)
{
	struct debug_views *views = context;
	uint64_t stamps[MAX_WATCHED_AT_ONCE];
	size_t answered = read_at(views->list, stamps, sizeof(stamps),
				  (off_t)(views->watched.len * sizeof(*request))) /
			  sizeof(*stamps);

	for (size_t i = 0; i < views->watched.len; i++) {
		struct debug_view *view = get_view(views, views->watched.at[i]);

		if (!view || !view->due_request)
			continue;
		plan_watch(view);
		view->is_busy = i < answered && stamps[i] != view->stamp;
		if (view->is_busy)
			helper_submit(views->helper, view->due_request, search_done, views);
		/* The job hung in this one's root, which must not keep holding up the others. */
		if (i == answered)
			view->watch_at += job_retry_delay(view->failures++);
		free(view->due_request);
		view->due_request = NULL;
	}
	views->watched.len = 0;
	close_at(&views->list);
	watch_due_views(views);
}

static void describe_search(const struct debug_subject *subject, struct job_request *request)
{
	*request = (struct job_request){ .kind = JOB_DEBUG_INFO,
					 .key = subject->key,
					 .sighting = subject->sighting,
					 .links = index_header(subject->index)->links };
	snprintf(request->path, sizeof(request->path), "%s", subject->path);
}

void debug_views_want(struct debug_views *views, const struct debug_subject *subject)
{
	const struct elf_links *links = &index_header(subject->index)->links;

	if (!(links->has_debug_info || links->build_id.size || *links->debuglink))
		return;
	if (registry_revive(&views->views, view_key(subject->key, EVERY_ROOT))) {
		registry_revive(&views->views, view_key(subject->key, subject->sighting.root));
		return;
	}

	struct debug_view *view = use_view(views, subject->key, subject->sighting.root);

	if (view->is_busy || view->checked_in == views->views.batch)
		return;
	view->checked_in = views->views.batch;

	int64_t now = monotonic_now();

	if (view->search_at <= now) {
		struct job_request request;

		view->is_busy = true;
		describe_search(subject, &request);
		helper_submit(views->helper, &request, search_done, views);
	} else if (view->watch_at <= now && views->due.len < MAX_DUE) {
		view->is_busy = true;
		view->due_request = must_malloc(sizeof(*view->due_request));
		describe_search(subject, view->due_request);
		vec_push(&views->due, view->entry.key);
		watch_due_views(views);
	}
}

const struct index *debug_views_find(const struct debug_views *views, uint64_t binary,
				     uint32_t root)
{
	const struct debug_view *view = get_view(views, view_key(binary, root));

	if (!view || !view->index)
		view = get_view(views, view_key(binary, EVERY_ROOT));
	return view ? view->index : NULL;
}

void debug_views_release_indexes(struct debug_views *views, uint64_t since_batch)
{
	struct debug_view *view;

	idmap_each(view, &views->views.entries)
		if (view->entry.used_in >= since_batch)
			index_release_memory(view->index);
}
