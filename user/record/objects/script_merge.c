#include "record/objects/script_merge.h"

/* The script's frames that are still to be placed. */
struct waiting {
	const struct frame *next, *end;
};

static void add_native(frame_vec *merged, const struct script_merge *merge, size_t from, size_t to)
{
	for (size_t i = from; i < to; i++)
		vec_push(merged, merge->frames.at[i]);
}

/* Adds the frames of one call of the interpreter, or all that are left. */
static void add_script(frame_vec *merged, struct waiting *waiting, bool takes_all)
{
	for (bool is_done = false; !is_done && waiting->next < waiting->end; waiting->next++) {
		is_done = !takes_all && (waiting->next->offset & SCRIPT_ENTERS_LOOP);
		vec_push(merged, (struct frame){ waiting->next->object,
						 waiting->next->offset & ~SCRIPT_ENTERS_LOOP });
	}
}

static size_t count_calls(struct waiting waiting)
{
	size_t calls = 0;

	for (; waiting.next < waiting.end; waiting.next++)
		calls += waiting.next->offset >= SCRIPT_ENTERS_LOOP;
	return calls;
}

/* Gives one call to each loop from number `first` on. */
static void interleave(const struct script_merge *merge, struct waiting waiting, size_t first,
		       frame_vec *merged)
{
	size_t added = 0;

	for (size_t i = first; i < merge->loops.len; added = merge->loops.at[i++]) {
		add_native(merged, merge, added, merge->loops.at[i]);
		add_script(merged, &waiting, i + 1 == merge->loops.len);
	}
	add_native(merged, merge, added, merge->frames.len);
}

/*
 * If the calls cannot be paired, the script's frames still say who called whom. They replace the
 * native frames between the innermost loop and the outermost, which is no loss if those are all the
 * interpreter's own.
 */
static void replace_loops(struct script_merge *merge, struct waiting waiting, frame_vec *merged)
{
	size_t inner = merge->loops.at[0], outer = vec_last(&merge->loops);

	add_native(merged, merge, 0, inner);
	add_script(merged, &waiting, true);
	if (merge->end != STACK_WHOLE)
		return;
	add_native(merged, merge, outer, merge->frames.len);
	for (size_t i = inner; i < outer; i++)
		if (merge->frames.at[i].object != merge->frames.at[outer].object)
			merge->end = STACK_INTERPRETER;
}

void script_merge(struct script_merge *merge)
{
	struct waiting waiting = { merge->script + 1, merge->script + merge->script_count };
	size_t calls = count_calls(waiting), loops = merge->loops.len;
	bool is_whole = merge->end == STACK_WHOLE;
	frame_vec merged = {};

	if (is_whole && calls == loops + 1 && waiting.next->offset >= SCRIPT_ENTERS_LOOP)
		waiting.next++, calls--;
	if (is_whole && !loops) {
		if (calls || (merge->script->offset & SCRIPT_IN_COROUTINE))
			merge->end = STACK_INTERPRETER;
		return;
	}
	if (!loops) {
		add_native(&merged, merge, 0, merge->frames.len);
		vec_push(&merged, (struct frame){ OBJECT_GAP });
		add_script(&merged, &waiting, true);
	} else if (is_whole &&
		   (loops == calls || (loops == calls + 1 && !merge->has_spare_loops))) {
		interleave(merge, waiting, loops - calls, &merged);
	} else {
		replace_loops(merge, waiting, &merged);
	}
	vec_free(&merge->frames);
	merge->frames = merged;
}
