#include "record/stack_namer.h"

static const char *const cut_causes[STACK_END_COUNT] = {
	[STACK_NO_TABLE] = "no-table",
	[STACK_NO_CFI] = "no-cfi",
	[STACK_BAD_CFI] = "unsupported-cfi",
	[STACK_UNREADABLE] = "unreadable",
	[STACK_BAD_ADDRESS] = "bad-address",
	[STACK_TOO_DEEP] = "too-deep",
	[STACK_32_BIT] = "32-bit",
	[STACK_FRAME_POINTERS] = "frame-pointers",
	[STACK_JIT] = "jit",
	[STACK_INTERPRETER] = "interpreter",
};

struct address_key {
	struct frame frame;
	uint32_t root, is_leaf;
};

/* One stack, built from the leaf up. */
struct ascent {
	const struct sample_key *sample;
	const char *kernel_callee;
	struct site site;
	size_t line_bytes;
	enum stack_end end;
	bool after_interpreted;
};

static const struct named_address *name_address(struct stack_namer *namer, struct frame frame,
						const struct sample_key *sample, bool is_leaf)
{
	struct address_key key = { frame, sample->root, is_leaf };
	uint32_t number = dict_add(&namer->addresses, &key, sizeof(key));

	if (number < namer->named.len)
		return &namer->named.at[number];

	struct naming naming = { namer->profile, namer->summary, sample };
	struct entry *object = registry_get(&namer->objects->all, frame.object);

	if (object && object_type(object)->name)
		object_type(object)->name(object, frame.offset, is_leaf, &naming);
	else
		naming_add(&naming, "[unknown]", FRAME_USER);
	vec_push(&namer->named,
		 (struct named_address){ namer->frames.len, naming.frame_count, naming.site,
					 naming.is_interpreted, naming.hides_callers });
	for (size_t i = 0; i < naming.frame_count; i++)
		vec_push(&namer->frames, naming.frames[i]);
	return &vec_last(&namer->named);
}

static bool push(struct stack_namer *namer, struct ascent *ascent, uint32_t frame)
{
	ascent->line_bytes += dict_key_size(&namer->profile->strings,
					    profile_frame(namer->profile, frame)->text) +
			      1;
	vec_push(&namer->stack, frame);
	if (ascent->line_bytes > MAX_LINE_BYTES)
		ascent->end = STACK_TOO_DEEP;
	return ascent->line_bytes <= MAX_LINE_BYTES;
}

static bool add_kernel_frame(struct stack_namer *namer, struct ascent *ascent, uint64_t address)
{
	int64_t slice_ns = namer->summary->slice_ns,
		start = (int64_t)ascent->sample->slice * slice_ns;
	struct naming naming;

	naming.profile = namer->profile;
	naming.frame_count = 0;
	naming.site = (struct site){};
	ascent->kernel_callee =
		kernel_names_name(namer->kernel, address, ascent->kernel_callee,
				  (struct time_span){ start, start + slice_ns }, &naming);
	if (!namer->stack.len)
		ascent->site = naming.site;
	return push(namer, ascent, naming.frames[0]);
}

/* False if the stack ends here. */
static bool add_frame(struct stack_namer *namer, struct ascent *ascent, struct frame frame)
{
	if (frame.object == OBJECT_NONE)
		return true;
	if (frame.object == OBJECT_KERNEL)
		return add_kernel_frame(namer, ascent, frame.offset);

	const struct named_address *named =
		name_address(namer, frame, ascent->sample, !namer->stack.len);

	if (!namer->stack.len)
		ascent->site = named->site;
	/* Time in the interpreter's own code, which has no lines, goes to the line that it runs. */
	if (named->is_interpreted && !ascent->site.file && !ascent->kernel_callee) {
		ascent->site.file = named->site.file;
		ascent->site.line = named->site.line;
	}
	/* What is inlined into an interpreter's loop would pass for the caller of its script. */
	size_t first = ascent->after_interpreted ? named->frame_count - 1 : 0;

	ascent->after_interpreted = named->is_interpreted;
	for (size_t i = first; i < named->frame_count; i++)
		if (!push(namer, ascent, namer->frames.at[named->first_frame + i]))
			return false;
	if (named->hides_callers)
		ascent->end = STACK_JIT;
	return !named->hides_callers;
}

bool stack_namer_name(struct stack_namer *namer, const struct sample_key *sample,
		      struct named_stack *named)
{
	const struct recorded_stack *stack =
		(void *)registry_get(&namer->objects->stacks, sample->stack);
	struct profile *profile = namer->profile;
	u32_vec *frames = &namer->stack;
	char comm[COMM_SIZE + 1] = "";

	if (!stack || stack->end >= STACK_END_COUNT)
		return false;

	struct ascent ascent = { .sample = sample, .end = stack->end };

	frames->len = 0;
	for (size_t i = 0; i <= stack->depth; i++)
		if (!add_frame(namer, &ascent, i ? stack->frames[i - 1] : sample->leaf))
			break;
	if (ascent.end != STACK_WHOLE)
		vec_push(frames,
			 profile_add_frame(profile, cut_causes[ascent.end], FRAME_INCOMPLETE, 0));
	memcpy(comm, sample->comm, COMM_SIZE);
	vec_push(frames, profile_add_frame(profile, comm, FRAME_THREAD, 0));

	for (uint32_t *low = frames->at, *high = &vec_last(frames); low < high; low++, high--) {
		uint32_t frame = *low;

		*low = *high;
		*high = frame;
	}
	*named = (struct named_stack){
		dict_add(&profile->stacks, frames->at, frames->len * sizeof(*frames->at)),
		profile_intern(&profile->sites, ascent.site), ascent.end != STACK_WHOLE
	};
	return true;
}

void stack_namer_free(struct stack_namer *namer)
{
	dict_free(&namer->addresses);
	vec_free(&namer->named);
	vec_free(&namer->frames);
	vec_free(&namer->stack);
}
