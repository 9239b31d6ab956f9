#include "record/objects/places/runtime_processes.h"

#include <bpf/bpf.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>

#include "base/log.h"
#include "record/reader/discover.h"

/* A runtime that is starting is looked at again at its next sample, this often. */
#define QUICK_LOOKS 16

static void set_trouble(struct watched_process *process, char *trouble)
{
	free(process->trouble);
	process->trouble = trouble;
}

static bool tell_bpf(struct runtime_processes *processes, struct watched_process *process,
		     const struct discovery *found, int memory)
{
	process->memory = fcntl(memory, F_DUPFD_CLOEXEC, 0);
	if (process->memory < 0 || bpf_map_update_elem(processes->sampler->runtime_processes,
						       &process->key, &found->for_bpf, BPF_ANY)) {
		close_at(&process->memory);
		set_trouble(process, must_asprintf("flamelog reads the stacks of at most %d "
						   "processes with a JIT compiler at once.",
						   MAX_RUNTIME_PROCESSES));
		return false;
	}
	process->found = memcpy(must_malloc(sizeof(*found)), found, sizeof(*found));
	set_trouble(process, NULL);
	/* It may be young, and must not wait for the poll that an older one has set. */
	processes->sampler->state->awaits_places = true;
	return true;
}

static void looked(void *context, const struct job_request *request, const struct job_reply *reply,
		   int memory)
{
	struct runtime_processes *processes = context;
	struct watched_process *process = runtime_processes_get(processes, request->key);
	struct discovery found;

	if (reply->error || !discovery_read(process->result, &found))
		found = (struct discovery){};
	close_at(&process->result);

	const struct runtime *runtime = runtime_by_id(processes->runtimes, found.for_bpf.runtime);
	const struct runtime_reader *reader = runtime ? runtime->reader : NULL;

	if (reader)
		log_debug("process %u runs %s: status %d", request->sighting.pid, runtime->title,
			  found.status);
	if (reader && found.status == FOUND_READY && tell_bpf(processes, process, &found, memory)) {
		process->reader = reader;
		return;
	}
	if (reader && found.status == FOUND_UNSUPPORTED)
		set_trouble(process, describe_unsupported(runtime, found.version, found.lacking));
	if (reply->error == -EACCES || reply->error == -EPERM)
		set_trouble(process, must_strdup(MEMORY_REFUSED));
	if (found.status == FOUND_STARTING && process->looks < QUICK_LOOKS)
		sampler_ask_for_object(processes->sampler, process->key);
	else
		process->look_again_at = monotonic_now() + job_retry_delay(process->looks - 1);
}

void runtime_processes_sighted(struct runtime_processes *processes, uint64_t key,
			       const struct sighting *sighting)
{
	struct watched_process *process = runtime_processes_get(processes, key);
	struct job_request request = {
		.kind = JOB_DISCOVER, .key = key, .sighting = *sighting, .list_length = 1
	};

	if (!sighting->pid)
		return;
	if (!process) {
		process = must_calloc(1, sizeof(*process));
		*process = (struct watched_process){ key, *sighting, .memory = -1, .result = -1 };
		idmap_put(&processes->all, key, process);
	}
	if (process->reader || process->result >= 0 || process->look_again_at)
		return;
	process->looks++;
	process->result = memfd_create("discovery", MFD_CLOEXEC);
	if (process->result >= 0)
		helper_submit_list(processes->helper, &request, process->result, looked, processes);
	else
		process->look_again_at = monotonic_now();
}

static bool free_process(void *value, void *unused)
{
	struct watched_process *process = value;

	close_at(&process->memory);
	close_at(&process->result);
	free(process->found);
	free(process->trouble);
	free(process);
	return true;
}

static bool sweep_process(void *value, void *context)
{
	struct runtime_processes *processes = context;
	struct watched_process *process = value;
	int64_t now = monotonic_now();

	if (process->result >= 0)
		return false;
	/* Its last samples are named after its end, and may need its trouble. */
	if (kill((pid_t)process->sighting.pid, 0) && errno == ESRCH && process->was_found_dead++) {
		bpf_map_delete_elem(processes->sampler->runtime_processes, &process->key);
		return free_process(process, NULL);
	}
	if (process->look_again_at && process->look_again_at <= now) {
		process->look_again_at = 0;
		sampler_ask_for_object(processes->sampler, process->key);
	}
	return false;
}

void runtime_processes_sweep(struct runtime_processes *processes)
{
	idmap_sweep(&processes->all, sweep_process, processes);
}

void runtime_processes_free(struct runtime_processes *processes)
{
	idmap_sweep(&processes->all, free_process, NULL);
	idmap_free(&processes->all);
}
