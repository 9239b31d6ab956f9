#include "record/cgroups.h"

#include <errno.h>
#include <mntent.h>
#include <sys/stat.h>

#include "base/io.h"
#include "base/log.h"
#include "base/text.h"

struct cgroup_mount {
	char path[PATH_MAX];
	dev_t device;
	uint32_t hierarchy;
};

typedef VEC(struct cgroup_mount) mount_vec;

/* Lines are "NUMBER:CONTROLLER,...:PATH". Gives the first whose controller is an option. */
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

		struct cgroup_mount mount = { .device = status.st_dev };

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

static bool is_folder_of(const char *path, const struct cgroup_mount *mount, uint32_t *hierarchy,
			 uint64_t *id)
{
	struct stat status;

	if (stat(path, &status) || !S_ISDIR(status.st_mode) || status.st_dev != mount->device)
		return false;
	*hierarchy = mount->hierarchy;
	*id = status.st_ino;
	return true;
}

int cgroup_resolve(const char *path, uint32_t *hierarchy, uint64_t *id)
{
	autovec mount_vec mounts = list_mounts();
	const uint32_t preferred[] = { cgroup_cpu_hierarchy(), 0 };

	vec_each(mount, &mounts)
		if (is_folder_of(path, mount, hierarchy, id))
			return 0;
	for (size_t i = 0; i < ARRAY_SIZE(preferred) && *path; i++) {
		vec_each(mount, &mounts) {
			autofree char *inside = must_asprintf("%s/%s", mount->path, path);

			if (mount->hierarchy == preferred[i] &&
			    is_folder_of(inside, mount, hierarchy, id))
				return 0;
		}
	}
	return fail(ENOENT,
		    "there is no cgroup '%s'. Give its folder under /sys/fs/cgroup, or its path as "
		    "/proc/PID/cgroup shows it",
		    path);
}
