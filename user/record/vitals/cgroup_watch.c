#include "record/vitals/cgroup_watch.h"

#include <fts.h>
#include <xxhash.h>

#include "base/clock.h"
#include "base/text.h"
#include "model/cgroup_name.h"

/* A search stops early, so that there is always room for cgroups that use the CPUs. */
#define MAX_SEARCHED 2048
#define MAX_WATCHED 4096
#define NEW_CGROUP_TIME (10 * SECOND)

struct watched {
	int64_t read_at, is_new_until;
	struct cgroup_counts counts;
	struct cgroup_levels levels;
	bool has_levels;
	char path[];
};

struct round {
	struct cgroup_watch *watch;
	enum cgroup_round kind;
	struct reading_time time;
};

void cgroup_watch_start(struct cgroup_watch *watch)
{
	watch->controllers = (struct cgroup_controllers){ cgroup_controller_find("cpuacct"),
							  cgroup_controller_find("cpu"),
							  cgroup_controller_find("memory") };
}

void cgroup_watch_free(struct cgroup_watch *watch)
{
	struct watched *cgroup;

	idmap_each(cgroup, &watch->watched)
		free(cgroup);
	idmap_free(&watch->watched);
}

static void follow(struct cgroup_watch *watch, const char *path, size_t room, int64_t now,
		   int64_t new_for)
{
	uint64_t key = XXH3_64bits(path, strlen(path));
	struct cgroup_counts counts;

	if (idmap_get(&watch->watched, key) || watch->watched.count >= room ||
	    !cgroup_read_counts(&watch->controllers, path, &counts))
		return;

	struct watched *cgroup = must_calloc(1, sizeof(*cgroup) + strlen(path) + 1);

	*cgroup = (struct watched){ now, now + new_for, counts };
	memcpy(cgroup->path, path, strlen(path) + 1);
	idmap_put(&watch->watched, key, cgroup);
	identities_want(watch->identities, path);
}

void cgroup_watch_meet(struct cgroup_watch *watch, const char *path)
{
	autofree char *at = must_strdup(path);

	do
		follow(watch, at, MAX_WATCHED, monotonic_now(), NEW_CGROUP_TIME);
	while (cgroup_name_ascend(at));
}

/* The search stays out of containers, whose own programs may make any number of cgroups. */
static void search(struct cgroup_watch *watch, int64_t now)
{
	const char *mount = watch->controllers.usage.mount;
	autofree char *top = must_asprintf(
		"%s%s", mount, streq(watch->search_from, "/") ? "" : watch->search_from);
	FTS *tree = *mount ? fts_open((char *[]){ top, NULL },
				      FTS_PHYSICAL | FTS_NOCHDIR | FTS_NOSTAT | FTS_XDEV, NULL)
			   : NULL;
	size_t searched = 0;

	for (FTSENT *entry; tree && searched < MAX_SEARCHED && (entry = fts_read(tree));) {
		const char *path =
			entry->fts_path[strlen(mount)] ? entry->fts_path + strlen(mount) : "/";
		struct cgroup_identity identity;

		if (entry->fts_info != FTS_D)
			continue;
		searched++;
		follow(watch, path, MAX_SEARCHED, now, 0);
		cgroup_path_identify(path, &identity);
		if (identity_is_enclosed(&identity))
			fts_set(tree, entry, FTS_SKIP);
	}
	if (tree)
		fts_close(tree);
}

/*
 * Returns the Kubernetes CPU request, or LEVEL_UNKNOWN. Container runtimes differ in how they turn
 * shares into a weight, so only a pod's weight, which the kubelet sets, can be turned back.
 */
static uint64_t request_of(const struct cgroup_watch *watch, const struct watched *cgroup)
{
	const struct cgroup_identity *identity = identities_find(watch->identities, cgroup->path);

	if (!identity || !strstr(cgroup->path, "kubepods") ||
	    !(*identity->of[ID_POD_UID] || *identity->of[ID_CONTAINER_ID]))
		return LEVEL_UNKNOWN;
	if (cgroup->levels.shares || identity->shares)
		return request_of_shares(cgroup->levels.shares ?: identity->shares);
	return cgroup->levels.weight && !*identity->of[ID_CONTAINER_ID]
		       ? request_of_weight(cgroup->levels.weight)
		       : LEVEL_UNKNOWN;
}

/*
 * Returns the growth in whole units, since finer figures would only swell the file. The totals are
 * rounded rather than their difference, so that the errors do not add up.
 */
static uint64_t growth(uint64_t total, uint64_t last, uint64_t unit)
{
	return total < last ? 0 : (total / unit - last / unit) * unit;
}

static void add_points(const struct cgroup_watch *watch, const struct watched *cgroup,
		       const struct cgroup_counts *counts, struct time_span span)
{
	const struct cgroup_counts *last = &cgroup->counts;
	const uint64_t unit = MILLISECOND / 10;
	bool has_quota = cgroup->levels.limit || counts->periods != last->periods;
	const struct {
		enum vital vital;
		bool is_there;
		uint64_t value;
	} points[] = {
		{ VITAL_CGROUP_USAGE, counts->has_usage,
		  growth(counts->usage_ns, last->usage_ns, unit) },
		{ VITAL_CGROUP_REQUEST, true, request_of(watch, cgroup) },
		{ VITAL_CGROUP_WORKING_SET, true, cgroup->levels.working_set },
		{ VITAL_CGROUP_LIMIT, cgroup->levels.limit, cgroup->levels.limit },
		{ VITAL_CGROUP_PERIODS, has_quota, growth(counts->periods, last->periods, 1) },
		{ VITAL_CGROUP_THROTTLED_PERIODS, has_quota,
		  growth(counts->throttled_periods, last->throttled_periods, 1) },
		{ VITAL_CGROUP_THROTTLED_TIME, has_quota,
		  growth(counts->throttled_ns, last->throttled_ns, unit) },
	};

	for (size_t i = 0; i < ARRAY_SIZE(points); i++)
		if (points[i].is_there && points[i].value != LEVEL_UNKNOWN)
			vitals_add(watch->out, points[i].vital, cgroup->path, span,
				   points[i].value);
}

/* Returns true if the cgroup is gone, which removes it from the map. */
static bool read_or_drop(void *value, void *context)
{
	const struct round *round = context;
	struct cgroup_watch *watch = round->watch;
	struct watched *cgroup = value;
	struct reading_time time = round->time;
	struct cgroup_counts counts;

	if (time.at - cgroup->read_at < MILLISECOND ||
	    (round->kind == ROUND_NEW && time.at > cgroup->is_new_until))
		return false;
	if (!cgroup_read_counts(&watch->controllers, cgroup->path, &counts)) {
		free(cgroup);
		return true;
	}
	identities_want(watch->identities, cgroup->path);
	/*
	 * Reading memory.stat makes the kernel sum over all CPUs, so idle cgroups mostly skip it.
	 */
	if (!cgroup->has_levels || round->kind == ROUND_SEARCH ||
	    counts.usage_ns != cgroup->counts.usage_ns || counts.periods != cgroup->counts.periods)
		cgroup->levels = cgroup_read_levels(&watch->controllers, cgroup->path);
	cgroup->has_levels = true;
	if (counts.inode == cgroup->counts.inode && counts.usage_ns >= cgroup->counts.usage_ns)
		add_points(watch, cgroup, &counts,
			   (struct time_span){ cgroup->read_at + time.wall_offset,
					       time.at + time.wall_offset });
	cgroup->counts = counts;
	cgroup->read_at = time.at;
	return false;
}

void cgroup_watch_read(struct cgroup_watch *watch, enum cgroup_round round,
		       struct reading_time time)
{
	idmap_sweep(&watch->watched, read_or_drop, &(struct round){ watch, round, time });
	if (round == ROUND_SEARCH && watch->search_from)
		search(watch, time.at);
}
