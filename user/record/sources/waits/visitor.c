#include "record/sources/waits/visitor.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <sys/mman.h>

#include "base/io.h"
#include "record/kernel/btf.h"
#include "record/sources/waits/direct_map.h"
#include "waits.skel.h"

/* The kernel goes on until it has written this much: 64 whole visits, or 2,048 short ones. */
#define PIECE_BYTES 8192
#define EXPECTED_BYTES (MAX_EXPECTED_THREADS * sizeof(struct expected_thread))

static int load(struct visitor *visitor)
{
	struct waits_bpf *skeleton = visitor->skeleton;
	struct bpf_map *samplers_own[] = { skeleton->maps.tallies, skeleton->maps.counters,
					   skeleton->maps.event_unwinders,
					   skeleton->maps.tracepoint_unwinders };
	struct bpf_program *program;

	for (size_t i = 0; i < ARRAY_SIZE(samplers_own); i++)
		bpf_map__set_autocreate(samplers_own[i], false);
	bpf_object__for_each_program(program, skeleton->obj)
		bpf_program__set_autoload(program, program == skeleton->progs.visit_task ||
							   program == skeleton->progs.survey);
	skeleton->rodata->config = sampler_config_of(visitor->sampler);
	return sampler_share_maps(visitor->sampler, skeleton->obj) ?: waits_bpf__load(skeleton);
}

int visitor_load(struct visitor *visitor, const struct sampler *sampler)
{
	struct bpf_object_open_opts options = { .sz = sizeof(options),
						.btf_custom_path = KERNEL_BTF_PATH };
	struct waits_bpf *skeleton = waits_bpf__open_opts(&options);

	*visitor = (struct visitor){ skeleton, sampler, .link = -1, .round = -1 };

	int error = skeleton ? load(visitor) : -ENOMEM;

	if (error)
		return error;

	void *expected = mmap(NULL, EXPECTED_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED,
			      bpf_map__fd(skeleton->maps.expected_threads), 0);

	if (expected == MAP_FAILED)
		return -errno;
	visitor->expected = expected;
	visitor->reads_user_memory = direct_map_find(&(struct surveyor){
		bpf_program__fd(skeleton->progs.survey), &skeleton->bss->kernel_survey,
		&skeleton->bss->surveyed_word, &skeleton->bss->direct_map });
	visitor->link = bpf_link_create(bpf_program__fd(skeleton->progs.visit_task), 0,
					BPF_TRACE_ITER, NULL);
	return MIN(visitor->link, 0);
}

void visitor_free(struct visitor *visitor)
{
	if (!visitor->skeleton)
		return;
	close_at(&visitor->round);
	close_at(&visitor->link);
	if (visitor->expected)
		munmap(visitor->expected, EXPECTED_BYTES);
	waits_bpf__destroy(visitor->skeleton);
	free(visitor->unread.at);
	*visitor = (struct visitor){};
}

void visitor_start_round(struct visitor *visitor, size_t expected_count)
{
	visitor->skeleton->bss->round_state = (struct round_state){ expected_count };
	visitor->round = bpf_iter_create(visitor->link);
	visitor->unread.len = 0;
}

/* A piece may end in the middle of a visit, whose start then waits for the next. */
static void take_whole_records(struct buf *unread, visit_taker *take, void *context)
{
	size_t taken = 0;

	for (uint32_t tid; unread->len - taken >= sizeof(tid);) {
		struct visit visit;

		memcpy(&tid, unread->at + taken, sizeof(tid));
		if (!(tid & VISIT_FOLLOWS)) {
			take(context, tid, NULL);
			taken += sizeof(tid);
			continue;
		}
		if (unread->len - taken < sizeof(visit))
			break;
		memcpy(&visit, unread->at + taken, sizeof(visit));
		visit.tid &= ~VISIT_FOLLOWS;
		take(context, visit.tid, &visit);
		taken += sizeof(visit);
	}
	memmove(unread->at, unread->at + taken, unread->len - taken);
	unread->len -= taken;
}

bool visitor_go_on(struct visitor *visitor, bool takes_stacks, visit_taker *take, void *context)
{
	size_t kept = visitor->unread.len;

	visitor->skeleton->bss->state = *visitor->sampler->state;
	visitor->skeleton->bss->round_state.skips_stacks = !takes_stacks;

	ssize_t size = read(visitor->round, buf_extend(&visitor->unread, PIECE_BYTES), PIECE_BYTES);
	/* The kernel pauses after a million threads that wrote nothing. */
	bool goes_on = size > 0 || (size < 0 && errno == EAGAIN);

	visitor->unread.len = kept + MAX(size, 0);
	take_whole_records(&visitor->unread, take, context);
	if (!goes_on)
		close_at(&visitor->round);
	return goes_on;
}
