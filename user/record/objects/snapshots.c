#include "record/objects/snapshots.h"

#include <stddef.h>

#include "bpf/unwind/step.h"
#include "record/objects/binaries.h"

#define PAGE_BYTES (STACK_PAGE_WORDS * sizeof(__u64))

struct unwind_memory {
	const struct dict *contents;
	uint64_t start;
	u32_vec pages; /* the first is only a part of one */
};

struct snapshot {
	uint64_t key, batch;
	uint64_t awaited_file;
	struct unwind_memory stack;
	struct snapshot_event *event; /* comes after the stack's pages */
};

/* One try at the rest of a walk. */
struct resumed_walk {
	struct objects *objects;
	struct snapshot *snapshot;
	struct unwind_registers registers;
	VEC(struct frame) frames;	 /* the first stands in for the leaf */
	const struct frame *interpreted; /* those that BPF listed and could not place */
	size_t placed;
	bool is_in_coroutine;
};

struct finishing {
	struct objects *objects;
	uint64_t due;
};

static inline bool unwind_read(struct unwind_memory *memory, __u64 address, __u64 *value)
{
	uint64_t number = address / PAGE_BYTES - memory->start / PAGE_BYTES;

	if (number >= memory->pages.len)
		return false;

	uint32_t page = memory->pages.at[number];
	struct cursor rest = cursor_from(cursor_over(dict_key(memory->contents, page),
						     dict_key_size(memory->contents, page)),
					 number ? address % PAGE_BYTES : address - memory->start);

	*value = cursor_uint_at(rest, 0, sizeof(*value));
	return rest.left >= sizeof(*value);
}

static inline bool unwind_peek(struct unwind_memory *memory, __u64 address, __u64 *value)
{
	return unwind_read(memory, address, value);
}

static inline const union unwind_cell *unwind_cell_at(void *arena, __u32 index)
{
	struct cursor rest =
		cursor_from(*(struct cursor *)arena, index * sizeof(union unwind_cell));

	return cursor_take(&rest, sizeof(union unwind_cell));
}

static void update_room(const struct snapshots *snapshots)
{
	const struct objects *objects = snapshots->objects;

	objects->sampler->state->takes_snapshots =
		snapshots->pages.keys.len +
			snapshots->waiting.count * sizeof(struct snapshot_event) <
		objects->stacks.max_bytes;
}

void snapshots_init(struct snapshots *snapshots, struct objects *objects)
{
	*snapshots = (struct snapshots){ objects };
	update_room(snapshots);
}

static struct snapshot *find_or_add(struct snapshots *snapshots, uint64_t key)
{
	struct snapshot *snapshot = idmap_get(&snapshots->waiting, key);

	if (!snapshot) {
		snapshot = must_calloc(1, sizeof(*snapshot));
		*snapshot = (struct snapshot){ key, snapshots->objects->stacks.batch,
					       .stack.contents = &snapshots->pages };
		idmap_put(&snapshots->waiting, key, snapshot);
	}
	update_room(snapshots);
	return snapshot;
}

void snapshots_take_page(struct snapshots *snapshots, const struct stack_page_event *event)
{
	struct unwind_memory *stack = &find_or_add(snapshots, event->header.key)->stack;

	if (!stack->pages.len)
		stack->start = event->address;
	vec_push(&stack->pages, dict_add(&snapshots->pages, event->words, event->header.size));
}

void snapshots_take(struct snapshots *snapshots, const struct snapshot_event *event)
{
	size_t size = offsetof(struct snapshot_event, anchors) + event->header.size * sizeof(__u64);

	find_or_add(snapshots, event->header.key)->event =
		memcpy(must_calloc(1, sizeof(*event)), event, size);
}

static const struct code_mapping *find_mapping(const struct snapshot_event *event, uint64_t address)
{
	for (size_t i = 0; i < event->mapping_count; i++)
		if (address - event->mappings[i].start < event->mappings[i].size)
			return &event->mappings[i];
	return NULL;
}

static enum stack_end step(struct resumed_walk *walk, const struct index *index,
			   struct frame *frame)
{
	struct cursor table = index_section(index, INDEX_UNWIND);
	const struct unwind_rule *rule =
		unwind_find_rule(&table, 0, &index_header(index)->unwind, frame->offset);
	enum stack_end end = STACK_NO_TABLE;

	switch (rule ? rule->kind & UNWIND_KIND_MASK : UNWIND_NO_INFO) {
	case UNWIND_REGISTER:
	case UNWIND_MEMORY:
		end = unwind_call(&walk->snapshot->stack, &walk->registers, rule);
		break;
	case UNWIND_SIGNAL:
		frame->offset += !walk->registers.interrupted;
		end = unwind_signal(&walk->snapshot->stack, &walk->registers);
		break;
	case UNWIND_ROOT:
		return STACK_WHOLE;
	case UNWIND_NO_INFO:
		return STACK_NO_CFI;
	case UNWIND_UNSUPPORTED:
		return STACK_BAD_CFI;
	default:
		break;
	}
	/* With the table at hand, BPF would have read what the snapshot lacks. */
	return end == STACK_UNREADABLE ? STACK_NO_TABLE : end;
}

/* Adds the frame at the pc and moves to its caller, as unwind_frame() does in BPF. */
static enum stack_end unwind_frame(struct resumed_walk *walk)
{
	const struct snapshot_event *event = walk->snapshot->event;
	uint64_t address = walk->registers.pc - !walk->registers.interrupted;
	uint64_t sp = walk->registers.value[REGISTER_SP];
	const struct code_mapping *code = find_mapping(event, address);

	if (is_top_of_fiber(&walk->registers))
		return STACK_WHOLE;
	if (!code || code->is_jit)
		return STACK_NO_TABLE;

	struct frame frame = { code->object, address - code->base };
	const struct index *index = binaries_use_index(walk->objects, code->object);
	enum stack_end end = index ? step(walk, index, &frame) : STACK_NO_TABLE;
	uint32_t role = index ? index_header(index)->runtime.role : ROLE_NONE;

	walk->snapshot->awaited_file = index ? 0 : code->object;
	walk->is_in_coroutine |= role == ROLE_SWITCHES_STACKS;
	if (role == ROLE_SWITCHES_STACKS)
		end = end_at_stack_switcher(event->has_placed_frames || walk->placed,
					    walk->placed < event->header.size, end);
	while (role == ROLE_INTERPRETER && walk->frames.len && walk->placed < event->header.size &&
	       event->anchors[walk->placed] >= sp &&
	       event->anchors[walk->placed] < walk->registers.value[REGISTER_SP])
		vec_push(&walk->frames, walk->interpreted[walk->placed++]);
	vec_push(&walk->frames, frame);
	return end == STACK_GOES_ON && walk->frames.len >= event->frame_limit ? STACK_TOO_DEEP
									      : end;
}

static void resume(struct objects *objects, struct snapshot *snapshot, struct recorded_stack *stack)
{
	const struct snapshot_event *event = snapshot->event;
	size_t left = event->header.size;
	const struct frame *script = objects_find_script(stack, stack->frames);
	struct resumed_walk walk = { objects, snapshot, event->registers,
				     .interpreted = stack->frames + event->frame_count };
	enum stack_end end = STACK_GOES_ON;

	/* If all fitted, a gap and the interpreted frames follow the one without a table. */
	if ((size_t)(script - stack->frames) + 1 != event->frame_count + (left ? 1 + left : 0) ||
	    !find_mapping(event, event->registers.pc - !event->registers.interrupted))
		return;
	for (size_t i = 0; i + 1 < event->frame_count; i++)
		vec_push(&walk.frames, i ? stack->frames[i - 1] : (struct frame){});
	while (end == STACK_GOES_ON)
		end = unwind_frame(&walk);
	if (walk.placed < left && end == STACK_WHOLE)
		end = STACK_INTERPRETER;
	if (walk.placed < left && end != STACK_INTERPRETER) {
		vec_push(&walk.frames, (struct frame){ OBJECT_GAP });
		while (walk.placed < left)
			vec_push(&walk.frames, walk.interpreted[walk.placed++]);
	}
	for (; script < stack->frames + stack->depth; script++) {
		bool is_cut = walk.is_in_coroutine && script->object == OBJECT_SCRIPT;

		vec_push(&walk.frames,
			 (struct frame){ script->object,
					 script->offset | (is_cut ? SCRIPT_IN_COROUTINE : 0) });
	}
	objects_finish_stack(stack, walk.frames.at + 1, walk.frames.len - 1, end);
	vec_free(&walk.frames);
}

static bool free_snapshot(void *value, void *unused)
{
	struct snapshot *snapshot = value;

	vec_free(&snapshot->stack.pages);
	free(snapshot->event);
	free(snapshot);
	return true;
}

static bool finish(void *value, void *context)
{
	const struct finishing *finishing = context;
	struct objects *objects = finishing->objects;
	struct snapshot *snapshot = value;
	struct recorded_stack *stack = (void *)registry_get(&objects->stacks, snapshot->key);
	bool is_complete = stack && snapshot->event;

	if (is_complete && !binaries_is_indexing(objects, snapshot->awaited_file))
		resume(objects, snapshot, stack);
	if (snapshot->batch > finishing->due &&
	    (!is_complete || binaries_is_indexing(objects, snapshot->awaited_file)))
		return false;
	return free_snapshot(snapshot, NULL);
}

void snapshots_finish(struct snapshots *snapshots, uint64_t due)
{
	idmap_sweep(&snapshots->waiting, finish, &(struct finishing){ snapshots->objects, due });
	if (!snapshots->waiting.count)
		snapshots_free(snapshots);
	update_room(snapshots);
}

void snapshots_free(struct snapshots *snapshots)
{
	idmap_sweep(&snapshots->waiting, free_snapshot, NULL);
	idmap_free(&snapshots->waiting);
	dict_free(&snapshots->pages);
}
