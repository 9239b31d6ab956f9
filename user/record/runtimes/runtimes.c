#include "record/runtimes/runtimes.h"

#include <errno.h>

#define DECLARE(NAME, name, ...) extern const struct runtime name##_runtime;
#define POINT_AT(NAME, name, ...) &name##_runtime,

FOR_EACH_RUNTIME(DECLARE)

const struct runtime *const all_runtimes[] = { FOR_EACH_RUNTIME(POINT_AT) NULL };

static void detect(const struct elf_file *file, struct builder *builder)
{
	runtime_each(runtime, all_runtimes)
		if (runtime->detect)
			runtime->detect(file, builder);
}

static bool index_other_format(struct cursor file, struct builder *builder)
{
	runtime_each(runtime, all_runtimes)
		if (runtime->index_other_format && runtime->index_other_format(file, builder))
			return true;
	return false;
}

int runtimes_index_binary(struct input binary, int out)
{
	return index_binary(binary, &(struct index_extensions){ detect, index_other_format }, out);
}

static int parse_binary(const struct input *inputs, int out)
{
	return runtimes_index_binary(inputs[0], out);
}

static int run_job(const struct job_context *context, const struct job_request *request,
		   struct job_reply *reply)
{
	const struct runtime *runtime = runtime_by_id(all_runtimes, request->runtime);

	return runtime && runtime->run_job ? runtime->run_job(context, request, reply) : -EINVAL;
}

static const struct runtime_reader *reader_of(uint32_t id)
{
	const struct runtime *runtime = runtime_by_id(all_runtimes, id);

	return runtime ? runtime->reader : NULL;
}

const struct runtime_calls runtime_calls = { parse_binary, run_job, reader_of };
