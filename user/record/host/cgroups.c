#include "record/host/cgroups.h"

#include <errno.h>
#include <mntent.h>
#include <sys/stat.h>

#include "base/io.h"
#include "base/log.h"
#include "base/text.h"
#include "model/cgroup_name.h"

#define ROOT_INODE 1
#define FIRST_PID_NAMESPACE 0xeffffffc
#define PARENT "/.."

struct cgroup_mount {
	char path[PATH_MAX];
	dev_t device;
	uint64_t top; /* the ID of the cgroup that it starts at */
	uint32_t hierarchy;
};

typedef VEC(struct cgroup_mount) mount_vec;

/*
 * Returns the first hierarchy that has a controller among the mount's options, or 0. The lines of
 * /proc/self/cgroup are "NUMBER:CONTROLLER,...:PATH".
 */
static uint32_t hierarchy_of(const struct mntent *mount)
{
	autofree char *lines = read_text("/proc/self/cgroup");

	for (char *rest = lines, *line; (line = strsep(&rest, "\n"));) {
		const char *number = strsep(&line, ":");
		char *controllers = strsep(&line, ":");

		for (const char *controller; (controller = strsep(&controllers, ","));)
			if (*controller && hasmntopt(mount, controller))
				return strtoul(number, NULL, 10);
	}
	return 0;
}

static mount_vec list_mounts(void)
{
	FILE *table = setmntent("/proc/self/mounts", "re");
	mount_vec mounts = {};
	struct stat status;

	for (const struct mntent *entry; table && (entry = getmntent(table));) {
		if (!starts_with(entry->mnt_type, "cgroup") || stat(entry->mnt_dir, &status))
			continue;

		struct cgroup_mount mount = { .device = status.st_dev, .top = status.st_ino };

		snprintf(mount.path, sizeof(mount.path), "%s", entry->mnt_dir);
		mount.hierarchy = streq(entry->mnt_type, "cgroup2") ? 0 : hierarchy_of(entry);
		vec_push(&mounts, mount);
	}
	if (table)
		endmntent(table);
	return mounts;
}

enum cgroup_mode cgroup_mode(void)
{
	autovec mount_vec mounts = list_mounts();
	bool has_v1 = false, has_v2 = false;

	vec_each(mount, &mounts)
		*(mount->hierarchy ? &has_v1 : &has_v2) = true;
	return has_v1 && has_v2 ? CGROUP_HYBRID
	       : has_v1		? CGROUP_V1
	       : has_v2		? CGROUP_V2
				: CGROUP_NONE;
}

uint32_t cgroup_cpu_hierarchy(void)
{
	return hierarchy_of(&(struct mntent){ .mnt_opts = "cpu" });
}

static unsigned depth_of(const char *path)
{
	unsigned depth = 0;

	for (; *path; path++)
		depth += path[0] == '/' && path[1];
	return depth;
}

unsigned cgroup_levels_above(const char *upper, const char *lower)
{
	unsigned climbed = 0;

	for (; cgroup_name_is_within(upper, PARENT); upper += strlen(PARENT))
		climbed++;
	if (cgroup_name_is_within(lower, PARENT))
		return 0;
	if (climbed)
		return *upper ? 0 : climbed + depth_of(lower);
	return cgroup_name_is_within(lower, upper) ? depth_of(lower) - depth_of(upper) : 0;
}

static char *own_cgroup(uint32_t hierarchy)
{
	autofree char *lines = read_text("/proc/self/cgroup");

	for (char *rest = lines, *line; (line = strsep(&rest, "\n"));)
		if (strtoul(strsep(&line, ":"), NULL, 10) == hierarchy && strsep(&line, ":") &&
		    line)
			return must_strdup(line);
	return NULL;
}

/* The lines of mountinfo start with "ID PARENT DEVICE TOP PLACE". A later one hides an earlier. */
static unsigned levels_above_own_cgroup(const struct cgroup_mount *mount)
{
	autofree char *lines = read_text("/proc/self/mountinfo");
	autofree char *own = own_cgroup(mount->hierarchy);
	unsigned levels = 0;

	for (char *rest = lines, *line; own && (line = strsep(&rest, "\n"));) {
		for (int skipped = 0; skipped < 3; skipped++)
			strsep(&line, " ");

		const char *top = strsep(&line, " "), *place = strsep(&line, " ");

		if (place && streq(place, mount->path))
			levels = cgroup_levels_above(top, own);
	}
	return levels;
}

static const struct cgroup_mount *find_root_mount(const mount_vec *mounts, uint32_t hierarchy)
{
	vec_each(mount, mounts)
		if (mount->hierarchy == hierarchy && mount->top == ROOT_INODE)
			return mount;
	return NULL;
}

/*
 * Returns NULL unless the node is a container. A mount of just the recorder's own cgroup does not
 * make it one, since every container has that.
 */
static const struct cgroup_mount *find_node_mount(const mount_vec *mounts, uint32_t hierarchy)
{
	const struct cgroup_mount *highest = NULL;
	unsigned most_levels = 0;
	struct stat pids;

	if (find_root_mount(mounts, hierarchy) || stat("/proc/self/ns/pid", &pids) ||
	    pids.st_ino == FIRST_PID_NAMESPACE)
		return NULL;
	vec_each(mount, mounts) {
		unsigned levels =
			mount->hierarchy == hierarchy ? levels_above_own_cgroup(mount) : 0;

		highest = levels > most_levels ? mount : highest;
		most_levels = MAX(levels, most_levels);
	}
	return highest;
}

uint64_t cgroup_of_node(uint32_t hierarchy)
{
	autovec mount_vec mounts = list_mounts();
	const struct cgroup_mount *node = find_node_mount(&mounts, hierarchy);

	return node ? node->top : 0;
}

struct cgroup_controller cgroup_controller_find(const char *name)
{
	autovec mount_vec mounts = list_mounts();
	uint32_t hierarchy = hierarchy_of(&(struct mntent){ .mnt_opts = (char *)name });
	struct cgroup_controller controller = { .is_v1 = hierarchy != 0 };
	const struct cgroup_mount *mount = find_node_mount(&mounts, cgroup_cpu_hierarchy())
						   ? find_node_mount(&mounts, hierarchy)
						   : find_root_mount(&mounts, hierarchy);

	if (mount)
		memcpy(controller.mount, mount->path, sizeof(controller.mount));
	return controller;
}

static bool is_folder_of(const char *path, const struct cgroup_mount *mount,
			 struct cgroup_place *place)
{
	autofree char *real = realpath(path, NULL);
	struct stat status;

	if (!real || stat(real, &status) || !S_ISDIR(status.st_mode) ||
	    status.st_dev != mount->device)
		return false;
	*place = (struct cgroup_place){ mount->hierarchy, status.st_ino, "/" };
	if (starts_with(real, mount->path) && real[strlen(mount->path)])
		snprintf(place->path, sizeof(place->path), "%s", real + strlen(mount->path));
	return true;
}

int cgroup_resolve(const char *path, struct cgroup_place *place)
{
	autovec mount_vec mounts = list_mounts();
	const uint32_t preferred[] = { cgroup_cpu_hierarchy(), 0 };

	vec_each(mount, &mounts)
		if (is_folder_of(path, mount, place))
			return 0;
	for (size_t i = 0; i < ARRAY_SIZE(preferred) && *path; i++) {
		vec_each(mount, &mounts) {
			autofree char *inside = must_asprintf("%s/%s", mount->path, path);

			if (mount->hierarchy == preferred[i] && is_folder_of(inside, mount, place))
				return 0;
		}
	}
	return fail(ENOENT,
		    "there is no cgroup '%s'. Give its folder under /sys/fs/cgroup, or its path as "
		    "/proc/PID/cgroup shows it",
		    path);
}
