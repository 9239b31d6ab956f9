#include "record/objects/copies.h"

#include <bpf/bpf.h>

#include "record/objects/binaries.h"

/* Forks share a copy, so another can be asked where one has gone. */
#define MAX_ATTEMPTS 8

struct copy {
	struct entry entry;
	struct sampler *sampler;
	unsigned attempts;
};

static void forget_copy(struct entry *entry)
{
	bpf_map_delete_elem(((struct copy *)entry)->sampler->files, &entry->key);
}

/* Samples name the file, and so never keep its copy from going idle. */
static const struct object_type copy_type = { { .forget = forget_copy, .idle_limit_ns = HOUR } };

static void compared(void *context, const struct job_request *request,
		     const struct job_reply *reply, int fd)
{
	struct objects *objects = context;
	struct copy *copy = (struct copy *)registry_get(&objects->all, request->copy);
	struct file_info file = { .copied_from = reply->copied_from };

	if (!copy || copy->entry.forgotten_in || job_refused_input(reply->error))
		return;
	if (!reply->error) {
		bpf_map_update_elem(objects->sampler->files, &request->copy, &file, BPF_ANY);
		objects->sampler->state->object_generation++;
	} else if (++copy->attempts < MAX_ATTEMPTS) {
		registry_ask_again(&objects->all, request->copy);
	}
}

void copies_sighted(struct objects *objects, const struct object_event *event, const char *path)
{
	uint64_t key = event->header.key;
	struct copy *copy =
		registry_revive(&objects->all, key)
			?: registry_add(&objects->all, key, &copy_type.entry, sizeof(*copy));
	struct job_request request = {
		.kind = JOB_COPY, .key = event->file, .sighting = event->sighting, .copy = key
	};

	copy->entry.bytes = MIN_FILE_BYTES;
	copy->sampler = objects->sampler;
	snprintf(request.path, sizeof(request.path), "%s", path);
	helper_submit(objects->helper, &request, compared, objects);
}
