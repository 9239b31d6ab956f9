#include "record/identity/cgroup_path.h"

#include <ctype.h>

#include "base/text.h"

#define HEX_DIGITS "0123456789abcdef"
#define DIGITS "0123456789"
#define CONTAINER_ID_LENGTH 64
#define SHORT_ID_LENGTH 12
#define STATIC_POD_UID_LENGTH 32
#define POD_UID_LENGTH 36
/* Kubernetes makes its random suffixes of these, so that they spell no words. */
#define SUFFIX_ALPHABET "bcdfghjklmnpqrstvwxz2456789"
#define POD_SUFFIX_LENGTH 5
#define MIN_TEMPLATE_HASH_LENGTH 8
#define MAX_TEMPLATE_HASH_LENGTH 10
#define SCHEDULE_LENGTH 8

void identity_set(struct cgroup_identity *identity, enum identity_field field, const char *text)
{
	if (text)
		snprintf(identity->of[field], sizeof(identity->of[field]), "%s", text);
}

static bool drop_suffix(char *name, const char *alphabet, size_t shortest, size_t longest)
{
	char *dash = strrchr(name, '-');
	size_t length = dash ? strlen(dash + 1) : 0;

	if (length < shortest || length > longest || strspn(dash + 1, alphabet) != length)
		return false;
	*dash = '\0';
	return true;
}

/*
 * A Deployment's pods are NAME-HASH-SUFFIX, a CronJob's NAME-MINUTE-SUFFIX, a
 * DaemonSet's or Job's NAME-SUFFIX, and a StatefulSet's NAME-NUMBER.
 */
void identity_set_pod(struct cgroup_identity *identity, const char *namespace, const char *pod)
{
	char *workload = identity->of[ID_WORKLOAD];

	if (!namespace || !pod)
		return;
	identity_set(identity, ID_NAMESPACE, namespace);
	identity_set(identity, ID_POD, pod);
	identity_set(identity, ID_WORKLOAD, pod);
	if (!drop_suffix(workload, SUFFIX_ALPHABET, POD_SUFFIX_LENGTH, POD_SUFFIX_LENGTH))
		drop_suffix(workload, DIGITS, 1, POD_SUFFIX_LENGTH);
	else if (!drop_suffix(workload, DIGITS, SCHEDULE_LENGTH, SCHEDULE_LENGTH))
		drop_suffix(workload, SUFFIX_ALPHABET, MIN_TEMPLATE_HASH_LENGTH,
			    MAX_TEMPLATE_HASH_LENGTH);
}

/* "podUID" with the cgroupfs driver, and "kubepods-QOS-podUID.slice" with systemd's. */
static void find_pod(const char *name, struct cgroup_identity *identity)
{
	const char *marker = starts_with(name, "pod") ? name : strstr(name, "-pod");
	const char *uid = marker ? strchr(marker, 'd') + 1 : "";
	size_t length = strspn(uid, HEX_DIGITS "-_");
	char *stored = identity->of[ID_POD_UID];

	if ((length != POD_UID_LENGTH && length != STATIC_POD_UID_LENGTH) ||
	    (uid[length] && !starts_with(uid + length, ".slice")))
		return;
	memcpy(stored, uid, length);
	for (char *underscore = stored; (underscore = strchr(underscore, '_'));)
		*underscore = '-';
	identity_set(identity, ID_POD, stored);
}

static void find_container(const char *name, const char *parent, struct cgroup_identity *identity)
{
	static const struct {
		const char *prefix, *runtime;
	} forms[] = { { "docker-", "docker" },
		      { "cri-containerd-", "containerd" },
		      { "cri-containerd:", "containerd" },
		      { "nerdctl-", "containerd" },
		      { "crio-", "cri-o" },
		      { "libpod-", "podman" },
		      { "", "" } };
	const char *after_slice = strstr(name, ".slice:");

	name = after_slice ? after_slice + strlen(".slice:") : name;
	for (size_t i = 0; i < ARRAY_SIZE(forms); i++) {
		const char *id =
			starts_with(name, forms[i].prefix) ? name + strlen(forms[i].prefix) : "";

		if (strspn(id, HEX_DIGITS) != CONTAINER_ID_LENGTH ||
		    (id[CONTAINER_ID_LENGTH] && !streq(id + CONTAINER_ID_LENGTH, ".scope")))
			continue;
		memcpy(identity->of[ID_CONTAINER_ID], id, CONTAINER_ID_LENGTH);
		memcpy(identity->of[ID_CONTAINER], id, SHORT_ID_LENGTH);
		identity_set(identity, ID_RUNTIME,
			     streq(parent, "docker") ? "docker" : forms[i].runtime);
		return;
	}
}

/* systemd writes a dash in a unit's name as \x2d. */
static void unescape_unit(const char *name, char out[ID_TEXT_SIZE])
{
	size_t length = 0;

	for (; *name && length + 1 < ID_TEXT_SIZE; name++) {
		bool is_escape = starts_with(name, "\\x") && isxdigit((unsigned char)name[2]) &&
				 isxdigit((unsigned char)name[3]);

		out[length++] = (char)(is_escape ? strtol((char[]){ name[2], name[3], 0 }, NULL, 16)
						 : *name);
		name += is_escape ? 3 : 0;
	}
	out[length] = '\0';
}

/* libvirt's "machine-qemu-N-NAME.scope" or "qemu-N-NAME.libvirt-qemu"; Proxmox's "N.scope". */
static void find_vm(const char *name, const char *parent, struct cgroup_identity *identity)
{
	char plain[ID_TEXT_SIZE];

	unescape_unit(name, plain);

	bool is_scope = ends_with(plain, ".scope");
	const char *prefix = is_scope ? "machine-qemu-" : "qemu-";

	if (!is_scope && !ends_with(plain, ".libvirt-qemu"))
		return;
	*strrchr(plain, '.') = '\0';

	bool is_libvirt = starts_with(plain, prefix);
	const char *number = plain + (is_libvirt ? strlen(prefix) : 0);
	size_t digits = strspn(number, DIGITS);

	if (!digits ||
	    (is_libvirt ? number[digits] != '-' : number[digits] || !streq(parent, "qemu.slice")))
		return;
	memcpy(identity->of[ID_VM_ID], number, digits);
	identity_set(identity, ID_VM, is_libvirt ? number + digits + 1 : number);
	identity->is_libvirt = is_libvirt;
}

void cgroup_path_identify(const char *path, struct cgroup_identity *identity)
{
	autofree char *copy = must_strdup(path);
	bool in_kubepods = false, is_enclosed = false;
	const char *parent = "";

	*identity = (struct cgroup_identity){};
	for (char *rest = copy, *name; (name = strsep(&rest, "/")); parent = name) {
		is_enclosed |= identity_is_enclosed(identity);
		in_kubepods |= strstr(name, "kubepods") != NULL;
		*identity = (struct cgroup_identity){};
		if (is_enclosed)
			break;
		if (in_kubepods)
			find_pod(name, identity);
		find_container(name, parent, identity);
		find_vm(name, parent, identity);
		if (ends_with(name, ".service") || ends_with(name, ".scope"))
			identity_set(identity, ID_UNIT, name);
	}
	identity->is_named = !identity_is_enclosed(identity) && !*identity->of[ID_POD_UID];
}
