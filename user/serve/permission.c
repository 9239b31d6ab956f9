#include "serve/permission.h"

#include <ctype.h>
#include <errno.h>
#include <grp.h>
#include <libgen.h>
#include <linux/posix_acl.h>
#include <linux/posix_acl_xattr.h>
#include <pwd.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include "base/io.h"
#include "base/text.h"
#include "store/archive/catalog.h"

#define MAX_ACL_ENTRIES 1024

struct user {
	uid_t id;
	u32_vec groups;
};

static bool has_group(const u32_vec *groups, gid_t wanted)
{
	vec_each(group, groups)
		if (*group == wanted)
			return true;
	return false;
}

/* Returns the numbers that follow a title, such as "Uid:", in the text of /proc/PID/status. */
static u32_vec numbers_after(const char *status, const char *title)
{
	const char *line = strstr(status, title);
	char *at = line ? (char *)line + strlen(title) : "";
	u32_vec numbers = {};

	while (isdigit(*(at += strspn(at, " \t"))))
		vec_push(&numbers, strtoul(at, &at, 10));
	return numbers;
}

static void keep_common(u32_vec *groups, const u32_vec *others)
{
	size_t kept = 0;

	vec_each(group, groups)
		if (has_group(others, *group))
			groups->at[kept++] = *group;
	groups->len = kept;
}

/*
 * A service may get its groups from its unit alone. Which of the user's processes is asking is not
 * known, so only the groups that all of them have count.
 */
static u32_vec groups_of_processes(uid_t user)
{
	CLEANUP(name_vec_free) name_vec names = {};
	u32_vec common = {};
	bool is_first = true;

	list_directory(AT_FDCWD, "/proc", &names);
	vec_each(name, &names) {
		autofree char *status =
			isdigit(**name) ? read_text("/proc/%s/status", *name) : NULL;
		autovec u32_vec users = numbers_after(status ?: "", "\nUid:");
		autovec u32_vec own = numbers_after(status ?: "", "\nGid:");
		autovec u32_vec groups = numbers_after(status ?: "", "\nGroups:");

		/* The last ID of each kind is the one that opens files and owns sockets. */
		if (!users.len || !own.len || vec_last(&users) != user)
			continue;
		vec_push(&groups, vec_last(&own));
		if (is_first)
			SWAP(common, groups);
		else
			keep_common(&common, &groups);
		is_first = false;
	}
	return common;
}

static void add_listed_groups(struct user *user)
{
	const struct passwd *account = getpwuid(user->id);
	int count = NGROUPS_MAX;

	vec_reserve(&user->groups, NGROUPS_MAX);
	if (account && getgrouplist(account->pw_name, account->pw_gid,
				    user->groups.at + user->groups.len, &count) > 0)
		user->groups.len += count;
}

struct acl {
	struct posix_acl_xattr_header header;
	struct posix_acl_xattr_entry entries[MAX_ACL_ENTRIES];
};

/* Checks an ACL for a user who is not the owner. The mode's group bits hold the ACL's mask. */
static bool acl_grants(const struct acl *acl, size_t count, const struct stat *status,
		       const struct user *user, unsigned wanted)
{
	bool is_in_a_group = false;

	for (size_t i = 0; i < count; i++) {
		unsigned tag = le16toh(acl->entries[i].e_tag);
		uint32_t id = tag == ACL_GROUP_OBJ ? status->st_gid : le32toh(acl->entries[i].e_id);
		bool grants = !(wanted & ~(le16toh(acl->entries[i].e_perm) & status->st_mode >> 3));

		if (tag == ACL_USER && id == user->id)
			return grants;
		if ((tag == ACL_GROUP_OBJ || tag == ACL_GROUP) && has_group(&user->groups, id)) {
			if (grants)
				return true;
			is_in_a_group = true;
		}
	}
	return !is_in_a_group && !(wanted & ~status->st_mode);
}

/* `wanted` is R_OK, X_OK or both. */
static bool grants(const char *path, const struct stat *status, const struct user *user,
		   unsigned wanted)
{
	struct acl acl;

	if (status->st_uid == user->id)
		return !(wanted & ~(status->st_mode >> 6));

	ssize_t size = getxattr(path, "system.posix_acl_access", &acl, sizeof(acl));

	if (size >= (ssize_t)sizeof(acl.header))
		return acl_grants(&acl, (size - sizeof(acl.header)) / sizeof(*acl.entries), status,
				  user, wanted);
	return (errno == ENODATA || errno == ENOTSUP) &&
	       !(wanted & ~(status->st_mode >> (has_group(&user->groups, status->st_gid) ? 3 : 0)));
}

/* Checks the file itself, and every folder between it and the root. */
static bool could_open(const struct user *user, const char *path)
{
	autofree char *real = realpath(path, NULL);
	struct stat status;

	if (!real || stat(real, &status) ||
	    !grants(real, &status, user, S_ISDIR(status.st_mode) ? R_OK | X_OK : R_OK))
		return false;
	for (char *folder = real; !streq(folder, "/");) {
		folder = dirname(folder);
		if (stat(folder, &status) || !grants(folder, &status, user, X_OK))
			return false;
	}
	return true;
}

/* The files of one folder are listed together, so the folders above them are checked once. */
static bool could_read_files(const struct user *user, const catalog *files)
{
	autofree char *reached = NULL;

	vec_each(file, files) {
		autofree char *copy = must_strdup(file->path);
		const char *folder = dirname(copy);
		struct stat status;
		bool is_plain = !lstat(file->path, &status) && S_ISREG(status.st_mode);

		if (is_plain && reached && streq(folder, reached) &&
		    grants(file->path, &status, user, R_OK))
			continue;
		if (!could_open(user, file->path)) {
			/* The recorder may have just finished or deleted it. */
			if (!access(file->path, F_OK) || errno != ENOENT)
				return false;
		} else if (is_plain) {
			free(reached);
			reached = must_strdup(folder);
		}
	}
	return true;
}

bool user_could_read(uid_t id, const char *archive)
{
	struct user user = { id, groups_of_processes(id) };
	CLEANUP(catalog_free) catalog files = {};

	add_listed_groups(&user);

	bool could = could_open(&user, archive) &&
		     !catalog_list_with_thinned(archive, ALL_TIME, &files) && files.len &&
		     could_read_files(&user, &files);

	vec_free(&user.groups);
	return could;
}
