#include "record/objects/stack_namer.h"

#include "base/text.h"
#include "record/objects/programs.h"
#include "record/objects/script_merge.h"

#define MAX_FUNCTION_BEFORE_FILE 400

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
	[STACK_KERNEL_ENTRY] = "kernel-entry",
	[STACK_SKID] = "skid",
	[STACK_KERNEL_ONLY] = "kernel-only",
	[STACK_KERNEL_CUT] = "kernel",
};

struct address_key {
	struct frame frame;
	uint64_t program; /* only for its own file, whose path it decides */
	uint32_t root, is_leaf;
};

/* One stack, built from the leaf up. */
struct ascent {
	const struct sample_key *sample;
	struct site site;
	size_t line_bytes;
	size_t body_frames; /* the last of the stack so far, which are of an interpreter's loop body
			     */
	const char *advice;
	enum stack_end end;
	bool has_kernel_frame, is_in_call, is_in_loaded_code, has_left_kernel, has_doubt;
	bool after_interpreted, has_interpreter, has_script;
};

static uint64_t program_file(struct stack_namer *namer, const struct sample_key *sample)
{
	if (namer->program != sample->program) {
		namer->program = sample->program;
		namer->program_file = programs_file(namer->objects, sample->program);
	}
	return namer->program_file;
}

static bool is_interpreted(const struct entry *object)
{
	return object && object_type(object)->is_interpreted;
}

static struct site write_site(struct profile *profile, const struct naming *naming)
{
	const struct named_frame *innermost = &naming->frames[0];

	return (struct site){
		.address = naming->address,
		.module = naming->module
				  ? profile_add_module(profile, naming->module, naming->build_id)
				  : 0,
		.file = innermost->file ? profile_add_string(profile, innermost->file) : 0,
		.line = innermost->line,
	};
}

/* Here a frame's fields become its text. A runtime's frame shows its file and line. */
static uint32_t write_frame(struct profile *profile, const struct naming *naming, size_t number,
			    uint32_t module)
{
	const struct named_frame *frame = &naming->frames[number];
	autofree char *with_source =
		frame->kind == FRAME_JIT && frame->file && !naming->omits_source
			? must_asprintf("%.*s (%s:%u)", MAX_FUNCTION_BEFORE_FILE, frame->function,
					frame->file, frame->line)
			: NULL;

	return profile_add_frame(profile, with_source ?: frame->function, frame->kind, module);
}

static const struct named_address *name_address(struct stack_namer *namer, struct frame frame,
						const struct sample_key *sample, bool is_leaf)
{
	bool is_own = frame.object == program_file(namer, sample);
	struct address_key key = { frame, is_own ? sample->program : 0, sample->root, is_leaf };
	uint32_t number = dict_add(&namer->addresses, &key, sizeof(key));
	struct named_address *named = vec_grow_to(&namer->named, number);
	bool is_known = named->frame_count && !named->depends_on_time;

	if (is_known && named->checked_in == namer->batch)
		return named;

	struct entry *object = registry_get(&namer->objects->all, frame.object);
	uint64_t renamed_at = object ? object->renamed_at : UINT64_MAX;

	named->checked_in = namer->batch;
	if (is_known && named->renamed_at == renamed_at)
		return named;

	struct naming naming = { sample, namer->metadata };

	if (object && object_type(object)->name)
		object_type(object)->name(object, frame.offset, is_leaf, &naming);
	else
		naming_add(&naming, (struct named_frame){ "[unknown]", frame.object == OBJECT_GUEST
									       ? FRAME_GUEST
									       : FRAME_USER });
	*named =
		(struct named_address){ .first_frame = namer->frames.len,
					.frame_count = naming.frame_count,
					.site = write_site(namer->profile, &naming),
					.checked_in = namer->batch,
					.renamed_at = renamed_at,
					.is_interpreted = is_interpreted(object),
					.advice = naming.advice,
					.loop_runtime = naming.loop_runtime,
					.is_loop_body = naming.is_loop_body,
					.hides_callers = naming.hides_callers,
					.depends_on_time = naming.depends_on_time,
					.has_gap = naming.has_gap,
					.lends_line = naming.lends_line || is_interpreted(object) };
	for (size_t i = 0; i < naming.frame_count; i++)
		vec_push(&namer->frames,
			 write_frame(namer->profile, &naming, i, named->site.module));
	return named;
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

/* What lies between a tracepoint and the sampler is the profiler's own doing. */
static bool is_tracing_glue(const char *name)
{
	static const char *const prefixes[] = { "bpf_prog_",	 "[bpf]",	 "bpf_get_stack",
						"bpf_trace_run", "__bpf_trace_", "__traceiter_" };

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++)
		if (starts_with(name, prefixes[i]))
			return true;
	return false;
}

/* The kernel's own code stays where it is, so only a module's or a program's is named again. */
static struct named_address name_kernel_address(struct stack_namer *namer, uint64_t address,
						const struct ascent *ascent)
{
	struct address_key key = { { OBJECT_KERNEL, address }, .is_leaf = !ascent->is_in_call };
	struct named_address *named =
		vec_grow_to(&namer->named, dict_add(&namer->addresses, &key, sizeof(key)));

	if (named->frame_count && !named->depends_on_time)
		return *named;

	int64_t slice_ns = namer->metadata->slice_ns,
		start = (int64_t)ascent->sample->slice * slice_ns;
	struct naming naming;

	/* This runs for each frame in a module, so the rest is not cleared. */
	naming.frame_count = naming.address = 0;
	naming.build_id[0] = '\0';
	named->enters_interrupt =
		kernel_names_name(namer->kernel, address, key.is_leaf,
				  (struct time_span){ start, start + slice_ns }, &naming);
	named->is_in_loaded_code = naming.is_in_loaded_code;
	named->depends_on_time = naming.depends_on_time;
	named->is_tracing_glue = namer->is_tracepoint && is_tracing_glue(naming.frames->function);
	named->site = write_site(namer->profile, &naming);
	if (!named->frame_count)
		named->first_frame = namer->frames.len;
	named->frame_count = 1;
	*vec_grow_to(&namer->frames, named->first_frame) =
		write_frame(namer->profile, &naming, 0, named->site.module);
	return *named;
}

static bool add_kernel_frame(struct stack_namer *namer, struct ascent *ascent, uint64_t address)
{
	struct named_address named = name_kernel_address(namer, address, ascent);

	ascent->has_kernel_frame = true;
	ascent->is_in_call = !named.enters_interrupt;
	ascent->is_in_loaded_code = named.is_in_loaded_code;
	if (!namer->stack.len && named.is_tracing_glue)
		return true;
	if (!namer->stack.len)
		ascent->site = named.site;
	return push(namer, ascent, namer->frames.at[named.first_frame]);
}

/* A link register that points into the leaf's own function is left over from one of its calls. */
static bool add_link_register(struct stack_namer *namer, struct ascent *ascent, uint64_t address)
{
	size_t depth = namer->stack.len;
	bool goes_on = add_kernel_frame(namer, ascent, address);

	if (depth && vec_last(&namer->stack) == namer->stack.at[depth - 1])
		namer->stack.len = depth;
	return goes_on;
}

static void mark_if_whole(struct ascent *ascent, enum stack_end cause)
{
	if (ascent->end == STACK_WHOLE)
		ascent->end = cause;
}

static bool add_gap(struct stack_namer *namer, struct ascent *ascent)
{
	enum frame_kind kind = ascent->has_left_kernel ? FRAME_USER : FRAME_KERNEL;

	mark_if_whole(ascent, ascent->has_left_kernel ? STACK_JIT : STACK_KERNEL_CUT);
	ascent->is_in_loaded_code = false;
	ascent->body_frames = 0;
	return push(namer, ascent, profile_add_frame(namer->profile, GAP_FRAME, kind, 0));
}

/* The kernel is entered through its own code, so a walk that ends in a module has failed. */
static void leave_kernel(struct stack_namer *namer, struct ascent *ascent)
{
	if (ascent->is_in_loaded_code)
		add_gap(namer, ascent);
	ascent->has_left_kernel = true;
}

/* Only the innermost call of an interpreter can be caught before or after its script. */
static void check_script(struct ascent *ascent, const struct named_address *named)
{
	if (named->loop_runtime && ascent->has_interpreter && !ascent->after_interpreted)
		mark_if_whole(ascent, STACK_INTERPRETER);
	ascent->has_interpreter |= named->loop_runtime;
	ascent->has_script |= named->is_interpreted;
}

/* A return address into the function below is only left over from one of its own calls. */
static bool settle_doubt(struct stack_namer *namer, struct ascent *ascent,
			 const struct named_address *doubted)
{
	ascent->has_doubt = false;
	if (namer->frames.at[doubted->first_frame + doubted->frame_count - 1] ==
	    vec_last(&namer->stack))
		return true;
	mark_if_whole(ascent, STACK_JIT);
	return add_gap(namer, ascent);
}

/* False if the stack ends here. */
static bool add_frame(struct stack_namer *namer, struct ascent *ascent, struct frame frame)
{
	if (frame.object == OBJECT_NONE)
		return true;
	if (frame.object == OBJECT_KERNEL)
		return add_kernel_frame(namer, ascent, frame.offset);
	if (frame.object == OBJECT_LINK_REGISTER)
		return add_link_register(namer, ascent, frame.offset);
	if (frame.object == OBJECT_GAP)
		return add_gap(namer, ascent);
	leave_kernel(namer, ascent);
	if (frame.object == OBJECT_DOUBT) {
		ascent->has_doubt = namer->stack.len;
		return true;
	}

	const struct named_address *named =
		name_address(namer, frame, ascent->sample, !namer->stack.len);

	if (ascent->has_doubt)
		return settle_doubt(namer, ascent, named);
	if (named->is_interpreted)
		namer->stack.len -= ascent->body_frames;
	ascent->advice = named->advice ?: ascent->advice;
	if (!namer->stack.len)
		ascent->site = named->site;
	/* Time in the interpreter's own code, which has no lines, goes to the line that it runs. */
	if (named->lends_line && !ascent->site.file && !ascent->has_kernel_frame) {
		ascent->site.file = named->site.file;
		ascent->site.line = named->site.line;
	}
	/* What is inlined into an interpreter's loop would pass for the caller of its script. */
	size_t first = ascent->after_interpreted ? named->frame_count - 1 : 0;

	if (named->has_gap)
		mark_if_whole(ascent, STACK_JIT);
	check_script(ascent, named);
	ascent->after_interpreted = named->is_interpreted;
	ascent->body_frames =
		named->is_loop_body ? ascent->body_frames + named->frame_count - first : 0;
	for (size_t i = first; i < named->frame_count; i++)
		if (!push(namer, ascent, namer->frames.at[named->first_frame + i]))
			return false;
	if (named->hides_callers)
		ascent->end = STACK_JIT;
	return !named->hides_callers;
}

/*
 * The stack is that of a moment after the precise leaf. It is the leaf's too if
 * the same function was still running then. False if it was not.
 */
static bool skip_interrupted_frame(struct stack_namer *namer, struct ascent *ascent,
				   struct frame interrupted)
{
	u32_vec *frames = &namer->stack;
	size_t leaf_count = frames->len;

	ascent->has_kernel_frame = ascent->is_in_call = false;

	bool fits = add_frame(namer, ascent, interrupted) && frames->len > leaf_count &&
		    vec_last(frames) == frames->at[leaf_count - 1];

	frames->len = leaf_count;
	ascent->body_frames = 0;
	if (!fits)
		ascent->end = STACK_SKID;
	return fits;
}

/* Where the native callers cannot be trusted, those that an interpreter listed still can. */
static void add_interpreted_callers(struct stack_namer *namer, struct ascent *ascent,
				    const struct frame *next, const struct frame *end)
{
	for (bool has_gap = false; next < end; next++) {
		if (!is_interpreted(registry_get(&namer->objects->all, next->object)))
			continue;
		if ((!has_gap && !add_gap(namer, ascent)) || !add_frame(namer, ascent, *next))
			return;
		has_gap = true;
	}
}

static void add_frames(struct stack_namer *namer, struct ascent *ascent, struct frame leaf,
		       const struct frame *next, const struct frame *end)
{
	bool goes_on = add_frame(namer, ascent, leaf);

	if (goes_on && (ascent->sample->flags & SAMPLE_PRECISE) && namer->stack.len)
		goes_on = skip_interrupted_frame(namer, ascent,
						 next < end ? *next++ : (struct frame){});
	while (goes_on && next < end)
		goes_on = add_frame(namer, ascent, *next++);
	if (!goes_on && ascent->end == STACK_JIT)
		add_interpreted_callers(namer, ascent, next, end);
	if (goes_on)
		leave_kernel(namer, ascent);
	if (ascent->has_interpreter && !ascent->has_script)
		mark_if_whole(ascent, STACK_INTERPRETER);
}

static void find_loops(struct stack_namer *namer, const struct sample_key *sample, uint32_t runtime,
		       struct script_merge *merge)
{
	merge->loops.len = 0;
	/* A precise leaf comes again as the interrupted frame. */
	for (size_t i = sample->flags & SAMPLE_PRECISE; i < merge->frames.len; i++)
		if (merge->frames.at[i].object >= OBJECT_FIRST_FREE &&
		    name_address(namer, merge->frames.at[i], sample, !i)->loop_runtime == runtime)
			vec_push(&merge->loops, i);
}

static void add_frames_with_scripts(struct stack_namer *namer, struct ascent *ascent,
				    const struct recorded_stack *stack)
{
	const struct frame *next = objects_find_script(stack, stack->frames);
	struct script_merge merge = { .end = ascent->end };

	vec_push(&merge.frames, ascent->sample->leaf);
	for (const struct frame *native = stack->frames; native < next; native++)
		vec_push(&merge.frames, *native);
	while (next < stack->frames + stack->depth) {
		uint32_t id = next->offset;
		const struct runtime *runtime = runtime_by_id(namer->objects->runtimes, id);

		merge.script = next;
		next = objects_find_script(stack, next + 1);
		merge.script_count = next - merge.script;
		merge.has_spare_loops = runtime && runtime->has_spare_loops;
		find_loops(namer, ascent->sample, id, &merge);
		script_merge(&merge);
	}
	ascent->end = merge.end;
	add_frames(namer, ascent, merge.frames.at[0], merge.frames.at + 1,
		   merge.frames.at + merge.frames.len);
	vec_free(&merge.frames);
	vec_free(&merge.loops);
}

/* Adds the thread's name, and turns the frames round. */
static struct named_stack finish_stack(struct stack_namer *namer, const struct ascent *ascent)
{
	struct profile *profile = namer->profile;
	u32_vec *frames = &namer->stack;
	char comm[COMM_SIZE + 1] = "";

	if (ascent->end != STACK_WHOLE)
		vec_push(frames,
			 profile_add_frame(profile, cut_causes[ascent->end], FRAME_INCOMPLETE, 0));
	memcpy(comm, ascent->sample->comm, COMM_SIZE);
	vec_push(frames, profile_add_frame(profile, comm, FRAME_THREAD, 0));

	for (uint32_t *low = frames->at, *high = &vec_last(frames); low < high; low++, high--) {
		uint32_t frame = *low;

		*low = *high;
		*high = frame;
	}
	return (struct named_stack){
		dict_add(&profile->stacks, frames->at, frames->len * sizeof(*frames->at)),
		profile_intern(&profile->sites, ascent->site), ascent->end != STACK_WHOLE
	};
}

bool stack_namer_name(struct stack_namer *namer, const struct sample_key *sample,
		      struct named_stack *named)
{
	const struct recorded_stack *stack = objects_stack(namer->objects, sample->stack);

	if (!stack || stack->end >= STACK_END_COUNT)
		return false;

	struct ascent ascent = { .sample = sample, .end = stack->end };

	namer->stack.len = 0;
	if (objects_find_script(stack, stack->frames) < stack->frames + stack->depth)
		add_frames_with_scripts(namer, &ascent, stack);
	else
		add_frames(namer, &ascent, sample->leaf, stack->frames,
			   stack->frames + stack->depth);
	if (ascent.advice)
		metadata_add_note(namer->metadata, sample->pid, ascent.advice);
	*named = finish_stack(namer, &ascent);
	return true;
}

struct named_stack stack_namer_name_remainder(struct stack_namer *namer,
					      const struct sample_key *remainder)
{
	namer->stack.len = 0;
	vec_push(&namer->stack, profile_add_frame(namer->profile, UNSAMPLED_FRAME, FRAME_USER, 0));
	return finish_stack(namer, &(struct ascent){ .sample = remainder });
}

uint32_t stack_namer_name_wait(struct stack_namer *namer, const struct sample_key *waiter,
			       const struct lock_stack *stack, bool has_user_stack,
			       const char *lock)
{
	struct profile *profile = namer->profile;
	struct ascent ascent = { .sample = waiter,
				 .end = has_user_stack			  ? STACK_KERNEL_ONLY
					: stack->depth == MAX_LOCK_FRAMES ? STACK_TOO_DEEP
									  : STACK_WHOLE };

	if (!stack->depth)
		mark_if_whole(&ascent, STACK_KERNEL_CUT);
	namer->stack.len = 0;
	for (size_t i = 0; i < MIN(stack->depth, MAX_LOCK_FRAMES); i++)
		add_kernel_frame(namer, &ascent, stack->addresses[i]);
	vec_push(&namer->stack, 0);
	memmove(namer->stack.at + 1, namer->stack.at, (namer->stack.len - 1) * sizeof(uint32_t));
	*namer->stack.at = profile_add_frame(profile, lock, FRAME_KERNEL,
					     profile_add_module(profile, "[kernel]", ""));
	return finish_stack(namer, &ascent).stack;
}

uint32_t stack_namer_program(struct stack_namer *namer, const struct sample_key *sample)
{
	return sample->program ? name_address(namer, (struct frame){ program_file(namer, sample) },
					      sample, false)
					 ->site.module
			       : 0;
}

void stack_namer_free(struct stack_namer *namer)
{
	dict_free(&namer->addresses);
	vec_free(&namer->named);
	vec_free(&namer->frames);
	vec_free(&namer->stack);
}
