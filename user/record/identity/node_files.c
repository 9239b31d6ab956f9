#include "record/identity/node_files.h"

#include "base/io.h"
#include "base/text.h"
#include "model/metadata.h"

#define DOCKER_ROOT "/var/lib/docker"
#define CONTAINERD_TASKS "/io.containerd.runtime.v2.task"
#define SANDBOX_NAME "POD"

static name_vec list_folder(const char *root, const char *path)
{
	autofree char *folder = must_asprintf("%s%s", root, path);
	name_vec names = {};

	list_directory(AT_FDCWD, folder, &names);
	return names;
}

/* Frees the text. */
static json_t *parse(char *text)
{
	json_t *json = text ? json_loads(text, JSON_ALLOW_NUL, NULL) : NULL;

	free(text);
	return json;
}

static const char *text_at(json_t *object, const char *key)
{
	return json_string_value(json_object_get(object, key));
}

/* The kubelet's log folders are NAMESPACE_POD_UID. */
static bool read_pod_logs(const char *root, struct cgroup_identity *identity)
{
	CLEANUP(name_vec_free) name_vec names = list_folder(root, "/var/log/pods");

	vec_each(name, &names) {
		char *rest = *name;
		const char *namespace = strsep(&rest, "_"), *pod = strsep(&rest, "_");

		if (rest && streq(rest, identity->of[ID_POD_UID])) {
			identity_set_pod(identity, namespace, pod);
			return true;
		}
	}
	return false;
}

/* Its links to containers' logs are POD_NAMESPACE_CONTAINER-ID.log. */
static bool read_container_logs(const char *root, struct cgroup_identity *identity)
{
	CLEANUP(name_vec_free) name_vec names = list_folder(root, "/var/log/containers");
	autofree char *suffix = must_asprintf("-%s.log", identity->of[ID_CONTAINER_ID]);

	vec_each(name, &names) {
		char *rest = *name;
		const char *pod = strsep(&rest, "_"), *namespace = strsep(&rest, "_");

		if (rest && ends_with(rest, suffix)) {
			rest[strlen(rest) - strlen(suffix)] = '\0';
			identity_set_pod(identity, namespace, pod);
			identity_set(identity, ID_CONTAINER, rest);
			return true;
		}
	}
	return false;
}

/* CRI-O and cri-dockerd pass the kubelet's labels on. containerd has its own. */
static bool read_labels(json_t *labels, struct cgroup_identity *identity)
{
	static const char *const name_keys[] = { "io.kubernetes.container.name",
						 "io.kubernetes.cri.container-name",
						 "nerdctl/name" };
	const char *type = text_at(labels, "io.kubernetes.cri.container-type");
	const char *name = NULL;

	for (size_t i = 0; i < ARRAY_SIZE(name_keys) && !name; i++)
		name = text_at(labels, name_keys[i]);
	if (type && streq(type, "sandbox"))
		name = SANDBOX_NAME;
	identity_set(identity, ID_CONTAINER, name);
	identity_set_pod(identity, text_at(labels, "io.kubernetes.pod.namespace"),
			 text_at(labels, "io.kubernetes.pod.name"));
	identity_set_pod(identity, text_at(labels, "io.kubernetes.cri.sandbox-namespace"),
			 text_at(labels, "io.kubernetes.cri.sandbox-name"));
	return name;
}

/* An OCI bundle's config.json. Frees the text. */
static bool read_bundle(char *text, const char *runtime, struct cgroup_identity *identity)
{
	autojson json_t *config = parse(text);
	json_int_t shares;

	if (!config)
		return false;
	if (!*identity->of[ID_RUNTIME])
		identity_set(identity, ID_RUNTIME, runtime);
	if (!json_unpack(config, "{s{s{s{sI}}}}", "linux", "resources", "cpu", "shares", &shares))
		identity->shares = shares;
	return read_labels(json_object_get(config, "annotations"), identity);
}

static bool read_containerd(const char *root, struct cgroup_identity *identity)
{
	static const char *const states[] = { "/run/containerd" CONTAINERD_TASKS,
					      "/run/k3s/containerd" CONTAINERD_TASKS };

	for (size_t i = 0; i < ARRAY_SIZE(states); i++) {
		CLEANUP(name_vec_free) name_vec namespaces = list_folder(root, states[i]);

		vec_each(namespace, &namespaces)
			if (read_bundle(read_text("%s%s/%s/%s/config.json", root, states[i],
						  *namespace, identity->of[ID_CONTAINER_ID]),
					streq(*namespace, "moby") ? "docker" : "containerd",
					identity))
				return true;
	}
	return false;
}

static bool read_cri_o(const char *root, struct cgroup_identity *identity)
{
	return read_bundle(
		read_text("%s/run/containers/storage/overlay-containers/%s/userdata/config.json",
			  root, identity->of[ID_CONTAINER_ID]),
		"cri-o", identity);
}

static bool read_docker(const char *root, struct cgroup_identity *identity)
{
	autojson json_t *daemon = parse(read_text("%s/etc/docker/daemon.json", root));
	autojson json_t *config = parse(read_text("%s%s/containers/%s/config.v2.json", root,
						  text_at(daemon, "data-root") ?: DOCKER_ROOT,
						  identity->of[ID_CONTAINER_ID]));
	const char *name = text_at(config, "Name");

	if (!name)
		return false;
	identity_set(identity, ID_RUNTIME, "docker");
	identity_set(identity, ID_CONTAINER, name + (*name == '/'));
	read_labels(json_object_get(json_object_get(config, "Config"), "Labels"), identity);
	return true;
}

/* Containers that are removed at their end are listed apart. */
static bool read_podman(const char *root, struct cgroup_identity *identity)
{
	static const char *const lists[] = { "containers.json", "volatile-containers.json" };

	for (size_t list = 0; list < ARRAY_SIZE(lists); list++) {
		autojson json_t *containers = parse(read_text(
			"%s/var/lib/containers/storage/overlay-containers/%s", root, lists[list]));
		const char *id, *name;
		json_t *container;
		size_t i;

		json_array_foreach(containers, i, container) {
			if (!json_unpack(container, "{ss s[s]}", "id", &id, "names", &name) &&
			    streq(id, identity->of[ID_CONTAINER_ID])) {
				identity_set(identity, ID_CONTAINER, name);
				return true;
			}
		}
	}
	return false;
}

/* The cgroup has the name without its dots and underscores, and cut short. */
static bool read_libvirt(const char *root, struct cgroup_identity *identity)
{
	CLEANUP(name_vec_free) name_vec names = list_folder(root, "/run/libvirt/qemu");
	autofree char *attribute = must_asprintf(" id='%s'", identity->of[ID_VM_ID]);

	vec_each(name, &names) {
		autofree char *status = ends_with(*name, ".xml")
						? read_text("%s/run/libvirt/qemu/%s", root, *name)
						: NULL;
		char *element = status ? strstr(status, "<domain ") : NULL;

		if (element && strstr(strsep(&element, ">"), attribute)) {
			*strrchr(*name, '.') = '\0';
			identity_set(identity, ID_VM, *name);
			return true;
		}
	}
	return false;
}

/* Snapshots follow, each under a [heading], with the names that the machine had then. */
static bool read_proxmox(const char *root, struct cgroup_identity *identity)
{
	autofree char *config =
		read_text("%s/etc/pve/qemu-server/%s.conf", root, identity->of[ID_VM_ID]);

	for (char *rest = config, *line; (line = strsep(&rest, "\n")) && *line != '[';)
		if (starts_with(line, "name: "))
			identity_set(identity, ID_VM, line + strlen("name: "));
	return config;
}

void node_files_identify(const char *root, struct cgroup_identity *identity)
{
	if (*identity->of[ID_POD_UID])
		identity->is_named = read_pod_logs(root, identity);
	if (*identity->of[ID_CONTAINER_ID])
		identity->is_named = read_containerd(root, identity) ||
				     read_cri_o(root, identity) || read_docker(root, identity) ||
				     read_container_logs(root, identity) ||
				     read_podman(root, identity);
	if (*identity->of[ID_VM_ID])
		identity->is_named =
			(identity->is_libvirt ? read_libvirt : read_proxmox)(root, identity);
}
