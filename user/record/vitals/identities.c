#include "record/vitals/identities.h"

#include <xxhash.h>

#include "base/clock.h"
#include "base/io.h"
#include "model/cgroup_name.h"

/* The first retry comes soon, since a runtime may write its files just after making the cgroup. */
#define FIRST_RETRY SECOND
#define REFRESH_INTERVAL (15 * MINUTE)
#define IDLE_LIMIT (5 * MINUTE)
#define MAX_KNOWN 8192
#define MAX_ASKED 1024

struct known_cgroup {
	struct cgroup_identity identity;
	int64_t wanted_at, ask_at, retry_interval;
};

static uint64_t key_of(const char *path)
{
	return XXH3_64bits(path, strlen(path));
}

static bool drop_if_idle(void *value, void *oldest)
{
	bool is_idle = ((struct known_cgroup *)value)->wanted_at < *(int64_t *)oldest;

	if (is_idle)
		free(value);
	return is_idle;
}

void identities_sweep(struct identities *identities)
{
	idmap_sweep(&identities->known, drop_if_idle, &(int64_t){ monotonic_now() - IDLE_LIMIT });
}

void identities_free(struct identities *identities)
{
	idmap_sweep(&identities->known, drop_if_idle, &(int64_t){ INT64_MAX });
	idmap_free(&identities->known);
}

/* A container's files name its pod too, which helps where the kubelet keeps its logs elsewhere. */
static void name_pod_above(struct identities *identities, const char *container_path,
			   const struct cgroup_identity *container)
{
	autofree char *path = must_strdup(container_path);
	struct known_cgroup *above =
		cgroup_name_ascend(path) ? idmap_get(&identities->known, key_of(path)) : NULL;

	if (above && *above->identity.of[ID_POD_UID] && !above->identity.is_named &&
	    *container->of[ID_NAMESPACE]) {
		identity_set_pod(&above->identity, container->of[ID_NAMESPACE],
				 container->of[ID_POD]);
		above->identity.is_named = true;
	}
}

static void store_names(void *context, const struct job_request *request,
			const struct job_reply *reply, int fd)
{
	struct identities *identities = context;
	struct known_cgroup *known = idmap_get(&identities->known, request->key);
	struct cgroup_identity found;

	identities->asked--;
	if (!known)
		return;
	/* A name that was found is kept, even after the files that gave it are gone. */
	if (!reply->error && read_at(fd, &found, sizeof(found), 0) == sizeof(found) &&
	    (found.is_named || !known->identity.is_named)) {
		known->identity = found;
		name_pod_above(identities, request->path, &found);
	}
	known->retry_interval =
		known->identity.is_named
			? REFRESH_INTERVAL
			: MIN(2 * known->retry_interval ?: FIRST_RETRY, REFRESH_INTERVAL);
	known->ask_at = monotonic_now() + known->retry_interval;
}

static void want_one(struct identities *identities, const char *path, int64_t now)
{
	struct job_request request = { .kind = JOB_IDENTITY, .key = key_of(path) };
	struct known_cgroup *known = idmap_get(&identities->known, request.key);

	if (!known && identities->known.count >= MAX_KNOWN)
		return;
	if (!known) {
		known = must_calloc(1, sizeof(*known));
		cgroup_path_identify(path, &known->identity);
		known->ask_at = known->identity.is_named ? INT64_MAX : now;
		idmap_put(&identities->known, request.key, known);
	}
	known->wanted_at = now;
	if (now < known->ask_at || identities->asked >= MAX_ASKED)
		return;
	known->ask_at = INT64_MAX;
	identities->asked++;
	snprintf(request.path, sizeof(request.path), "%s", path);
	helper_submit(identities->helper, &request, store_names, identities);
}

void identities_want(struct identities *identities, const char *path)
{
	autofree char *at = must_strdup(path);
	int64_t now = monotonic_now();

	do
		want_one(identities, at, now);
	while (cgroup_name_ascend(at));
}

const struct cgroup_identity *identities_find(const struct identities *identities, const char *path)
{
	const struct known_cgroup *known = idmap_get(&identities->known, key_of(path));

	return known ? &known->identity : NULL;
}

static void add_with_ancestors(struct dict *paths, const char *path)
{
	autofree char *at = must_strdup(path);

	for (uint32_t count = dict_count(paths);
	     dict_add_text(paths, at) == count && cgroup_name_ascend(at);)
		count++;
}

void identities_describe(struct identities *identities, struct profile *profile,
			 struct time_span span)
{
	struct vitals *vitals = &profile->vitals;
	autovec u32_vec vital_of_series = vitals_identify(vitals);
	CLEANUP(dict_free) struct dict paths = {};

	for (uint32_t task = 0; task < dict_count(&profile->tasks); task++)
		add_with_ancestors(&paths,
				   profile_string(profile, profile_task(profile, task)->cgroup));
	for (uint32_t series = 0; series < vital_of_series.len; series++)
		if (vital_of_series.at[series] == VITAL_CGROUP_USAGE)
			add_with_ancestors(
				&paths,
				vitals_string(vitals, vitals_series(vitals, series)->subject));

	for (uint32_t number = 0; number < dict_count(&paths); number++) {
		const char *path = dict_key(&paths, number);
		const struct cgroup_identity *identity = identities_find(identities, path);
		struct cgroup_identity from_path;

		if (!identity) {
			cgroup_path_identify(path, &from_path);
			identity = &from_path;
		}
		for (int field = 0; field < ID_FIELD_COUNT; field++)
			if (*identity->of[field])
				vitals_add_text(vitals, VITAL_ID_UNIT + field, path, span,
						identity->of[field]);
	}
}
