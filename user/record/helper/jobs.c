#include "record/helper/jobs.h"

#include <elf.h>
#include <errno.h>
#include <signal.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/prctl.h>

#include "base/io.h"
#include "record/helper/open_files.h"
#include "record/reader/discover.h"
#include "record/reader/server.h"

static int parse_kallsyms(const struct input *inputs, int out)
{
	return index_kallsyms(inputs[0], out);
}

static int index_code(const struct job_context *context, int file, uint64_t identity)
{
	struct parser parser = { .name = "code",
				 .parse = context->runtimes->parse_binary,
				 .cpu_seconds = 30 };

	return index_cache_get(&context->cache, &parser, &file, 1, identity);
}

static int job_binary(const struct job_context *context, const struct job_request *request,
		      struct job_reply *reply)
{
	unsigned remaining = alarm(JOB_OPEN_SECONDS);
	autoclose int file = open_sampled_file(context->identify, request, &reply->key);

	alarm(remaining);
	return file < 0 ? file : index_code(context, file, reply->key);
}

/* Every 64-bit process has the same vDSO as this one. */
static int job_vdso(const struct job_context *context, const struct job_request *request,
		    struct job_reply *reply)
{
	const Elf64_Ehdr *vdso = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
	autoclose int copy = memfd_create("vdso", MFD_CLOEXEC);

	if (!vdso || copy < 0)
		return -ENOENT;
	return write_all(copy, vdso, vdso->e_shoff + (size_t)vdso->e_shnum * vdso->e_shentsize)
		       ?: index_code(context, copy, 0);
}

/* Never cached: the addresses are secret, and change with each boot. */
static int job_kernel(const struct job_context *context, const struct job_request *request,
		      struct job_reply *reply)
{
	static const struct parser parser = { .parse = parse_kallsyms, .cpu_seconds = 60 };
	autobuf struct buf text = {};
	int error = read_file(AT_FDCWD, "/proc/kallsyms", 0, MAX_COPIED_INPUT, &text);

	return error
		       ?: index_cache_bypass(&context->cache, &parser,
					     (struct input){ text.at, text.len });
}

static int job_runtime(const struct job_context *context, const struct job_request *request,
		       struct job_reply *reply)
{
	return context->runtimes->run_job(context, request, reply);
}

static int job_discover(const struct job_context *context, const struct job_request *request,
			struct job_reply *reply)
{
	int memory = discover_runtime(context->runtimes->reader_of, request->sighting.pid,
				      context->list);

	return sighted_process_is_alive(&request->sighting) ? memory : -ESRCH;
}

static int job_reader(const struct job_context *context, const struct job_request *request,
		      struct job_reply *reply)
{
	return reader_serve(context->runtimes->reader_of, context->list, context->reply_socket)
		       ?: -EALREADY;
}

static const struct {
	job_function *run;
	int seconds;
} jobs[JOB_KIND_COUNT] = {
	[JOB_BINARY] = { job_binary, 120 },
	[JOB_INTERPRETER] = { job_binary, 120 },
	[JOB_VDSO] = { job_vdso, 60 },
	[JOB_KERNEL] = { job_kernel, 120 },
	[JOB_LIBRARIES] = { job_libraries, 30 },
	[JOB_RUNTIME] = { job_runtime, 30 },
	[JOB_DEBUG_INFO] = { job_debug_info, 900 },
	[JOB_DEBUG_WATCH] = { job_debug_watch, 10 },
	[JOB_IDENTITY] = { job_identity, 10 },
	[JOB_COPY] = { job_copy, 10 },
	[JOB_PROGRAM_LINK] = { job_program_link, JOB_OPEN_SECONDS },
	[JOB_DISCOVER] = { job_discover, JOB_OPEN_SECONDS },
	[JOB_READER] = { job_reader, 2 * READER_SECONDS },
};

int job_seconds(enum job_kind kind)
{
	return jobs[kind].seconds;
}

void job_main(struct job_context *context, const struct job_request *request, int reply_socket)
{
	struct job_reply reply = { .key = request->key, .data = request->data };
	autoclose int oom_score = open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC);

	/* If memory runs out, the kernel should end this process before any other. */
	write_all(oom_score, "1000", 4);
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	signal(SIGCHLD, SIG_DFL);
	alarm(job_seconds(request->kind));
	context->reply_socket = reply_socket;
	if (request->list_length)
		receive_message(reply_socket, &(char){ 0 }, 1, &context->list);

	int result = jobs[request->kind].run(context, request, &reply);

	reply.error = MIN(result, 0);
	send_message(reply_socket, &reply, sizeof(reply), result);
	_exit(EXIT_SUCCESS);
}
