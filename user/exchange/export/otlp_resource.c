#include "exchange/export/otlp_resource.h"

#include "base/text.h"
#include "exchange/export/otlp_dictionary.h"
#include "exchange/export/protobuf.h"

#define RESOURCE_ATTRIBUTE 1
#define PAIR_KEY 1
#define PAIR_VALUE 2

struct resource {
	struct buf message;
	struct dict keys;
};

/*
 * The conventions have no name for some fields. Nor can a workload go by its kind, which its name
 * does not show.
 */
static const char *const owner_keys[ID_FIELD_COUNT] = {
	[ID_UNIT] = "flamelog.unit",
	[ID_NAMESPACE] = "k8s.namespace.name",
	[ID_WORKLOAD] = "flamelog.workload",
	[ID_POD] = "k8s.pod.name",
	[ID_POD_UID] = "k8s.pod.uid",
	[ID_CONTAINER] = "container.name",
	[ID_CONTAINER_ID] = "container.id",
	[ID_RUNTIME] = "container.runtime.name",
	[ID_VM] = "flamelog.vm",
	[ID_VM_ID] = "flamelog.vm_id",
};

/* A key must be unique, so its first value stays. Frees the value. */
static void add_value(struct resource *resource, const char *key, struct buf value)
{
	uint32_t known = dict_count(&resource->keys);
	struct buf pair = {};

	protobuf_add_text(&pair, PAIR_KEY, key);
	protobuf_add_message(&pair, PAIR_VALUE, &value);
	if (dict_add_text(&resource->keys, key) == known)
		protobuf_add_message(&resource->message, RESOURCE_ATTRIBUTE, &pair);
	free(pair.at);
}

static void add_text(struct resource *resource, const char *key, const char *text)
{
	if (key && *key && text && *text)
		add_value(resource, key, otlp_text_value(text));
}

static void add_host(struct resource *resource, const struct metadata *metadata)
{
	const char *machine = json_string_value(json_object_get(metadata->facts, "arch")) ?: "";
	const char *kernel = json_string_value(json_object_get(metadata->facts, "kernel"));

	add_text(resource, "host.name", metadata->host);
	add_text(resource, "host.arch",
		 streq(machine, "x86_64")    ? "amd64"
		 : streq(machine, "aarch64") ? "arm64"
					     : NULL);
	add_text(resource, "host.cpu.model.name",
		 json_string_value(json_object_get(metadata->facts, "cpu_model")));
	add_text(resource, "os.type", kernel ? "linux" : NULL);
	add_text(resource, "os.version", kernel);
}

static void add_process(struct resource *resource, const struct profile *profile,
			const struct task *task)
{
	const struct module *program = profile_module(profile, task->program);
	const char *path = profile_string(profile, program->path);

	if (task->pid)
		add_value(resource, "process.pid", otlp_number_value(task->pid));
	add_text(resource, "process.executable.name", basename(path));
	add_text(resource, "process.executable.path", *path == '/' ? path : NULL);
	add_text(resource, "process.executable.build_id.gnu",
		 profile_string(profile, program->build_id));
	add_text(resource, "process.linux.cgroup", profile_string(profile, task->cgroup));
}

struct buf otlp_resource(const struct row_filter *minute, const struct task *task,
			 const char *service)
{
	struct cgroup_owner owner = owners_find_of_task(&minute->owners, minute->profile, task);
	struct resource resource = {};
	const char *key;
	json_t *value;

	/* A pod's service is NAMESPACE/NAME. */
	add_text(&resource, "service.name", owner.of[ID_WORKLOAD] ?: owner.of[ID_POD] ?: service);
	add_text(&resource, "service.namespace", owner.of[ID_NAMESPACE]);
	add_host(&resource, minute->metadata);
	for (int field = 0; field < ID_FIELD_COUNT; field++)
		add_text(&resource, owner_keys[field], owner.of[field]);
	if (owner.of[ID_POD] || owner.of[ID_POD_UID])
		add_text(&resource, "k8s.container.name", owner.of[ID_CONTAINER]);
	add_process(&resource, minute->profile, task);
	json_object_foreach(minute->metadata->labels, key, value)
		add_text(&resource, key, json_string_value(value));
	dict_free(&resource.keys);
	return resource.message;
}
