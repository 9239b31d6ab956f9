#include "analysis/stacks/call_tree.h"

#define ROOT 0
#define MAGNITUDES 64
#define LOOKAHEAD 16
#define MAX_SIMILAR_NAMES 5

/* A stack on its way down the tree. */
struct walker {
	const uint32_t *frame; /* the next one */
	uint32_t place, frames_left : 31, starts_at_leaf : 1;
	struct amount amount;
};

struct node {
	uint32_t parent, function;
	struct amount self, total;
	uint32_t first_child, next_sibling; /* ROOT for none */
	uint32_t depth;
	uint32_t first_walker, walker_count; /* of the stacks that go on below it */
	uint64_t next_offset;
	const uint32_t *further_frames; /* as in struct tree_run */
	uint32_t further_count;
	bool ends_a_stack;
};

struct grower {
	const struct tree_request *request;
	const struct totals *totals;
	struct function_table *functions;
	struct counter_sums *counters;
	VEC(struct node) nodes;
	VEC(struct walker) walkers, moved;
	u32_vec child_of_walker, child_of_function;
	u32_vec is_wanted; /* by function */
	u32_vec to_grow[MAGNITUDES], grown;
	u32_vec next_in_line; /* a heap, in the order of compare_weights() */
};

/* Callers are those of the innermost call, and callees those of the outermost. */
static ssize_t find_start(struct grower *grower, struct stack stack)
{
	ssize_t start = -1;

	for (size_t depth = 0; depth < stack.depth; depth++) {
		uint32_t function = function_of(grower->functions, stack, depth);

		while (grower->is_wanted.len <= function)
			vec_push(&grower->is_wanted,
				 function_is_called(grower->functions, grower->is_wanted.len,
						    grower->request->function));
		if (grower->is_wanted.at[function] &&
		    (start < 0 || grower->request->towards_callers))
			start = (ssize_t)depth;
	}
	return start;
}

static void start_walker(struct grower *grower, uint32_t place)
{
	const struct tree_request *request = grower->request;
	struct stack stack = totals_stack(grower->totals, place);
	struct amount amount = grower->totals->by_place.at[place];
	bool is_reversed = request->towards_callers;
	ssize_t leaf = (ssize_t)stack.depth - 1;
	ssize_t start = request->function ? find_start(grower, stack) : is_reversed ? leaf : 0;

	if (start < 0)
		return;
	amount_add(&grower->nodes.at[ROOT].total, amount);
	vec_push(&grower->walkers, (struct walker){ stack.frames + start, place,
						    is_reversed ? start + 1 : leaf - start + 1,
						    start == leaf, amount });
}

/* A node's children are made together, so a known child that is older is another's. */
static uint32_t child_of(struct grower *grower, uint32_t parent, uint32_t function,
			 uint32_t first_child)
{
	uint32_t *known = vec_grow_to(&grower->child_of_function, function);

	if (*known < first_child) {
		*known = grower->nodes.len;
		vec_push(&grower->nodes,
			 (struct node){ parent, function,
					.depth = grower->nodes.at[parent].depth +
						 grower->nodes.at[parent].further_count + 1 });
	}
	return *known;
}

/* Moves the walker on by one frame, and adds it to that frame's node. */
static void step(struct grower *grower, struct walker *walker, uint32_t number)
{
	bool is_reversed = grower->request->towards_callers;
	struct node *node = &grower->nodes.at[number];

	walker->frames_left--;
	if (walker->frames_left)
		walker->frame += is_reversed ? -1 : 1;
	node->walker_count += walker->frames_left > 0;
	node->ends_a_stack |= !walker->frames_left;
	amount_add(&node->total, walker->amount);
	/* Among callers, self is the time in the function itself by way of that caller. */
	if (is_reversed ? walker->starts_at_leaf : !walker->frames_left)
		amount_add(&node->self, walker->amount);
	if (grower->totals->has_counters)
		counter_sums_fold(grower->counters, number, &grower->totals->counters,
				  walker->place);
}

/* Gives each child a run of its parent's walkers. */
static void hand_down(struct grower *grower, const struct node *parent, uint32_t first_child)
{
	struct walker *walkers = grower->walkers.at + parent->first_walker;
	struct node *nodes = grower->nodes.at;
	uint32_t end = parent->first_walker;

	for (uint32_t child = first_child; child < grower->nodes.len; child++)
		nodes[child].first_walker = end += nodes[child].walker_count;
	if (nodes[first_child].walker_count == parent->walker_count) {
		nodes[first_child].first_walker = parent->first_walker;
		return;
	}
	vec_reserve(&grower->moved, parent->walker_count);
	memcpy(grower->moved.at, walkers, parent->walker_count * sizeof(*walkers));
	for (uint32_t i = parent->walker_count; i--;)
		if (grower->moved.at[i].frames_left)
			grower->walkers.at[--nodes[grower->child_of_walker.at[i]].first_walker] =
				grower->moved.at[i];
}

static bool has_level(const struct tree_request *request, uint32_t depth)
{
	return !request->max_levels || depth <= request->max_levels;
}

static void grow_children(struct grower *grower, uint32_t number)
{
	const struct tree_request *request = grower->request;
	const struct node parent = grower->nodes.at[number];
	uint32_t first_child = grower->nodes.len, child = ROOT, last_frame = 0;
	bool last_was_thread = false;

	vec_reserve(&grower->child_of_walker, parent.walker_count);
	for (uint32_t i = 0; i < parent.walker_count; i++) {
		struct walker *walker = &grower->walkers.at[parent.first_walker + i];
		bool is_thread = request->towards_callers ? walker->frames_left == 1
							  : number == ROOT && !request->function;

		if (i + LOOKAHEAD < parent.walker_count)
			__builtin_prefetch(walker[LOOKAHEAD].frame);
		if (!i || *walker->frame != last_frame || is_thread != last_was_thread)
			child = child_of(
				grower, number,
				function_of_frame(grower->functions, *walker->frame, is_thread),
				first_child);
		last_frame = *walker->frame;
		last_was_thread = is_thread;
		grower->child_of_walker.at[i] = child;
		step(grower, walker, child);
	}
	if (parent.walker_count)
		hand_down(grower, &parent, first_child);
	for (child = first_child; child < grower->nodes.len; child++) {
		uint64_t weight = grower->nodes.at[child].total.weight;

		if (weight && has_level(request, grower->nodes.at[child].depth) &&
		    share_of(weight, grower->nodes.at[ROOT].total.weight) >= request->min_share)
			vec_push(&grower->to_grow[MAGNITUDES - 1 - __builtin_clzll(weight)], child);
	}
}

static const char *name_of(const struct grower *grower, uint32_t node)
{
	return function_string(
		grower->functions,
		function_at(grower->functions, grower->nodes.at[node].function)->name);
}

static enum frame_kind kind_of(const struct grower *grower, uint32_t node)
{
	return function_at(grower->functions, grower->nodes.at[node].function)->kind;
}

/* An order of all nodes that does not depend on how the stacks came, with parents first. */
static int compare_paths(const struct grower *grower, uint32_t left, uint32_t right)
{
	for (; left != right;
	     left = grower->nodes.at[left].parent, right = grower->nodes.at[right].parent) {
		if (left == ROOT || right == ROOT)
			return left == ROOT ? -1 : 1;
		if (grower->nodes.at[left].function == grower->nodes.at[right].function)
			continue;

		int order = strcmp(name_of(grower, left), name_of(grower, right))
				    ?: COMPARE(kind_of(grower, left), kind_of(grower, right));

		if (order)
			return order;
	}
	return 0;
}

static int compare_weights(const void *a, const void *b, void *context)
{
	const struct grower *grower = context;
	uint32_t left = *(const uint32_t *)a, right = *(const uint32_t *)b;
	const struct node *nodes = grower->nodes.at;
	int order = COMPARE(nodes[right].total.weight, nodes[left].total.weight);

	order = order ?: COMPARE(nodes[left].depth, nodes[right].depth);
	return order ?: compare_paths(grower, left, right);
}

static int compare_siblings(const void *a, const void *b, void *context)
{
	const struct grower *grower = context;
	uint32_t left = *(const uint32_t *)a, right = *(const uint32_t *)b;

	return COMPARE(grower->nodes.at[left].parent, grower->nodes.at[right].parent)
		       ?: (grower->request->by_name ? strcmp(name_of(grower, left), name_of(grower, right)) : 0)
		       ?: compare_weights(a, b, context);
}

static void join_line(struct grower *grower, uint32_t node)
{
	u32_vec *heap = &grower->next_in_line;
	size_t at = heap->len;

	vec_push(heap, node);
	for (; at && compare_weights(&node, &heap->at[(at - 1) / 2], grower) < 0; at = (at - 1) / 2)
		SWAP(heap->at[at], heap->at[(at - 1) / 2]);
}

static uint32_t leave_line(struct grower *grower)
{
	u32_vec *heap = &grower->next_in_line;
	uint32_t first = heap->at[0];

	heap->at[0] = heap->at[--heap->len];
	for (size_t at = 0, below; (below = 2 * at + 1) < heap->len; at = below) {
		if (below + 1 < heap->len &&
		    compare_weights(&heap->at[below + 1], &heap->at[below], grower) < 0)
			below++;
		if (compare_weights(&heap->at[at], &heap->at[below], grower) < 0)
			break;
		SWAP(heap->at[at], heap->at[below]);
	}
	return first;
}

/*
 * A child never comes before its parent in the order of weights, so growing in that order makes
 * only the nodes that are kept, and their children. Returns whether any were left out.
 */
static bool grow_heaviest(struct grower *grower, size_t limit)
{
	for (int magnitude = MAGNITUDES - 1; magnitude >= 0; magnitude--) {
		u32_vec *waiting = &grower->to_grow[magnitude];

		while (waiting->len || grower->next_in_line.len) {
			if (grower->grown.len == limit)
				return true;
			while (waiting->len)
				join_line(grower, waiting->at[--waiting->len]);
			vec_push(&grower->grown, leave_line(grower));
			grow_children(grower, vec_last(&grower->grown));
		}
	}
	return false;
}

/* A stack's last frame is left to a node of its own: it has self time, or is the thread. */
static bool go_on_together(struct grower *grower, const struct walker *walkers, uint32_t count)
{
	for (uint32_t i = 0; i < count; i++)
		if (walkers[i].frames_left == 1 ||
		    function_of_frame(grower->functions, *walkers[i].frame, false) !=
			    function_of_frame(grower->functions, *walkers->frame, false))
			return false;
	return true;
}

static void lengthen_run(struct grower *grower, struct node *node)
{
	struct walker *walkers = grower->walkers.at + node->first_walker;

	if (node->ends_a_stack)
		return;
	node->further_frames = walkers->frame;
	while (has_level(grower->request, node->depth + node->further_count + 1) &&
	       go_on_together(grower, walkers, node->walker_count)) {
		node->further_count++;
		for (uint32_t i = 0; i < node->walker_count; i++) {
			walkers[i].frame += grower->request->towards_callers ? -1 : 1;
			walkers[i].frames_left--;
		}
	}
}

/* Makes nodes only where stacks part or end. */
static void grow_all(struct grower *grower)
{
	for (int magnitude = MAGNITUDES - 1; magnitude >= 0; magnitude--) {
		for (u32_vec *waiting = &grower->to_grow[magnitude]; waiting->len;) {
			uint32_t node = waiting->at[--waiting->len];

			vec_push(&grower->grown, node);
			lengthen_run(grower, &grower->nodes.at[node]);
			grow_children(grower, node);
		}
	}
}

static void link_nodes(struct grower *grower)
{
	struct node *nodes = grower->nodes.at;
	u32_vec *kept = &grower->grown;

	vec_sort(kept, compare_siblings, grower);
	while (kept->len) {
		uint32_t node = kept->at[--kept->len];
		struct node *parent = &nodes[nodes[node].parent];

		nodes[node].next_sibling = parent->first_child;
		parent->first_child = node;
	}
}

static void add_rows(struct grower *grower, struct call_tree *tree)
{
	struct node *nodes = grower->nodes.at;

	for (uint32_t number = nodes[ROOT].first_child; number != ROOT;) {
		struct node *node = &nodes[number],
			    *parent = &nodes[grower->nodes.at[number].parent];

		node->next_offset = parent->next_offset;
		parent->next_offset += node->total.weight;
		tree->depth_count = MAX(tree->depth_count, node->depth + node->further_count);
		tree->row_count += 1 + node->further_count;
		vec_push(&tree->runs,
			 (struct tree_run){ { name_of(grower, number), kind_of(grower, number),
					      node->depth - 1, node->self, node->total,
					      node->next_offset, number, node->function,
					      tree->runs.len },
					    node->further_frames,
					    node->further_count });
		if (node->first_child) {
			number = node->first_child;
			continue;
		}
		while (number != ROOT && !nodes[number].next_sibling)
			number = grower->nodes.at[number].parent;
		number = nodes[number].next_sibling;
	}
}

void call_tree_compute(const struct totals *totals, const struct tree_request *request,
		       struct call_tree *tree)
{
	struct grower grower = { request, totals, &tree->functions, &tree->counters };

	*tree = (struct call_tree){ .functions = { &totals->profile,
						   .joins_unnamed = request->joins_unnamed },
				    .towards_callers = request->towards_callers };
	vec_grow_to(&grower.nodes, ROOT);
	vec_reserve(&grower.walkers, totals->by_place.len);
	for (uint32_t place = 0; place < totals->by_place.len; place++)
		start_walker(&grower, place);
	grower.nodes.at[ROOT].walker_count = grower.walkers.len;
	grow_children(&grower, ROOT);
	if (request->max_rows)
		tree->is_cut = grow_heaviest(&grower, request->max_rows);
	else
		grow_all(&grower);
	link_nodes(&grower);
	add_rows(&grower, tree);
	vec_free(&grower.nodes);
	vec_free(&grower.walkers);
	vec_free(&grower.moved);
	vec_free(&grower.child_of_walker);
	vec_free(&grower.child_of_function);
	vec_free(&grower.grown);
	vec_free(&grower.is_wanted);
	vec_free(&grower.next_in_line);
	for (int magnitude = 0; magnitude < MAGNITUDES; magnitude++)
		vec_free(&grower.to_grow[magnitude]);
}

bool call_tree_next(const struct call_tree *tree, struct tree_row *row)
{
	if (!row->name || row->step == tree->runs.at[row->run].further_count) {
		size_t next = row->name ? row->run + 1 : 0;

		if (next < tree->runs.len)
			*row = tree->runs.at[next].first;
		return next < tree->runs.len;
	}

	const uint32_t *frames = tree->runs.at[row->run].further_frames;

	row->function = function_of_known_frame(
		&tree->functions,
		*(tree->towards_callers ? frames - row->step : frames + row->step));
	row->name = function_string(&tree->functions,
				    function_at(&tree->functions, row->function)->name);
	row->kind = function_at(&tree->functions, row->function)->kind;
	row->depth++;
	row->step++;
	return true;
}

void call_tree_free(struct call_tree *tree)
{
	function_table_free(&tree->functions);
	counter_sums_free(&tree->counters);
	vec_free(&tree->runs);
}

string_vec call_tree_similar_names(const struct call_tree *tree, const char *text)
{
	string_vec names = {};

	for (uint32_t i = 0;
	     i < dict_count(&tree->functions.functions) && names.len < MAX_SIMILAR_NAMES; i++) {
		const struct function *function = function_at(&tree->functions, i);
		const char *name = function_string(&tree->functions, function->name);

		if (function->kind != FRAME_THREAD && strcasestr(name, text))
			vec_push(&names, name);
	}
	return names;
}
