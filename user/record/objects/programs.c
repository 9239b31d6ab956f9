#include "record/objects/programs.h"

#include <ctype.h>

#include "base/io.h"
#include "base/text.h"

#define MAX_FAILURES 3
/* Processes that keep renaming themselves must not fill the memory with requests. */
#define MAX_BACKLOG 512

struct program {
	struct entry entry;
	uint64_t file;
	char *path;
	bool is_asked;
	unsigned failures;
};

static void destroy_program(struct entry *entry)
{
	free(((struct program *)entry)->path);
}

static const struct object_type program_type = { { .destroy = destroy_program,
						   .idle_limit_ns = 5 * MINUTE } };

static struct program *find_program(const struct objects *objects, uint64_t key)
{
	struct entry *entry = registry_get(&objects->all, key);

	return entry && entry->type == &program_type.entry ? (struct program *)entry : NULL;
}

static void link_done(void *context, const struct job_request *request,
		      const struct job_reply *reply, int fd)
{
	struct objects *objects = context;
	struct program *program = find_program(objects, request->program);
	struct entry *file = registry_get(&objects->all, request->key);
	char path[PATH_MAX] = "";

	if (!program || reply->error == -ENOENT)
		return;
	if (!reply->error && read_at(fd, path, sizeof(path) - 1, 0)) {
		free(program->path);
		program->path = must_strdup(path);
		if (file)
			object_rename(file);
	} else if (++program->failures < MAX_FAILURES) {
		program->is_asked = false;
		registry_ask_again(&objects->all, program->entry.key);
	}
}

/* A name that only adds a version or a variant says more: python3.11, gcc-12, vim.basic. */
static bool is_named_after(const char *file_name, const char *command)
{
	if (!starts_with(file_name, command))
		return false;

	const char *rest = file_name + strlen(command);

	return !*rest || strlen(command) == COMM_SIZE - 1 || *rest == '.' ||
	       isdigit((unsigned char)rest[*rest == '-']);
}

void programs_sighted(struct objects *objects, const struct object_event *event, const char *path)
{
	uint64_t key = event->header.key;
	struct job_request request = { .kind = JOB_PROGRAM_LINK,
				       .key = event->file,
				       .program = key,
				       .sighting = event->sighting };

	if (!registry_revive(&objects->all, key))
		registry_add(&objects->all, key, &program_type.entry, sizeof(struct program));

	struct program *program = find_program(objects, key);

	if (!program || program->is_asked)
		return;
	program->is_asked = true;
	program->file = event->file;
	program->path = program->path ?: must_strdup(path);
	memcpy(request.command, event->command, COMM_SIZE - 1);
	if (!*request.command || strchr(request.command, '/') ||
	    is_named_after(basename(path), request.command))
		return;
	snprintf(request.path, sizeof(request.path), "%s", path);
	program->is_asked = helper_backlog(objects->helper, request.kind) < MAX_BACKLOG;
	if (program->is_asked)
		helper_submit(objects->helper, &request, link_done, objects);
}

uint64_t programs_file(const struct objects *objects, uint64_t key)
{
	const struct program *program = find_program(objects, key);

	/* BPF gives the file's own key when the ring has no room for the program. */
	return program ? program->file : key;
}

const char *programs_path(const struct objects *objects, uint64_t key, uint64_t file)
{
	const struct program *program = find_program(objects, key);

	return program && program->file == file ? program->path : NULL;
}
