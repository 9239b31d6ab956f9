/*
 * The tree is built from the top down. Each stack has a walker, which starts at the root. Growing a
 * node moves its walkers on by one frame, and sorts them into its children. Nodes that are too
 * light to be shown are never grown, which keeps large trees cheap.
 */
#include "analysis/stacks/call_tree.h"

#define ROOT 0
#define MAGNITUDES 64
#define LOOKAHEAD 16
#define MAX_SIMILAR_NAMES 5

/* The position of one stack on its way down the tree. */
struct walker {
	const uint32_t *frame; /* The next frame to visit. */
	uint32_t place, frames_left : 28, is_blocked : 1, is_idle : 1;
	uint32_t is_self_time : 1; /* The stack's leaf is the function that it started at. */
	uint32_t is_repeat : 1;	   /* Another walker counts the stack in the next node. */
	struct amount amount;
};

struct node {
	uint32_t parent, function;
	struct amount self, total;
	uint32_t first_child, next_sibling; /* ROOT means that there is none. */
	uint32_t depth;
	/* The range of walkers whose stacks go on below this node. */
	uint32_t first_walker, walker_count;
	uint64_t next_offset;
	const uint32_t *further_frames; /* See struct tree_run. */
	uint32_t further_count;
	bool ends_a_stack;
};

struct tree_builder {
	const struct tree_request *request;
	const struct totals *totals;
	struct function_table *functions;
	struct counter_sums *counters;
	VEC(struct node) nodes;
	VEC(struct walker) walkers, moved;
	VEC(struct waited) waited; /* It is indexed by node. */
	u32_vec child_of_walker, child_of_function;
	/* These two are indexed by function. The second has a place plus one. */
	u32_vec is_wanted, last_seen_as_neighbour;
	u32_vec to_grow[MAGNITUDES], grown;
	u32_vec heap; /* The nodes to grow next, ordered by compare_weights(). */
};

static void add_walker(struct tree_builder *builder, uint32_t place, size_t start,
		       bool is_self_time, bool is_repeat)
{
	struct stack stack = totals_stack(builder->totals, place);
	struct amount amount = builder->totals->by_place.at[place];
	struct wait_leaf wait = builder->totals->time == TIME_WALL
					? wait_leaf_of_stack(&builder->totals->profile, stack)
					: (struct wait_leaf){};

	if (!is_repeat)
		amount_add(&builder->nodes.at[ROOT].total, amount);
	vec_push(&builder->walkers,
		 (struct walker){ stack.frames + start, place,
				  builder->request->towards_callers ? start + 1
								    : stack.depth - start,
				  wait.is_wait && wait.state != WAIT_IDLE,
				  wait.is_wait && wait.state == WAIT_IDLE, is_self_time, is_repeat,
				  amount });
}

static void start_at_end(struct tree_builder *builder, uint32_t place)
{
	size_t leaf = totals_stack(builder->totals, place).depth - 1;

	add_walker(builder, place, builder->request->towards_callers ? leaf : 0, true, false);
}

/* Of several functions that match, callers take the innermost, and callees the outermost. */
static uint32_t find_wanted(struct tree_builder *builder, struct stack stack)
{
	uint32_t found = DICT_MISSING;

	for (size_t depth = 0; depth < stack.depth; depth++) {
		uint32_t function = function_of(builder->functions, stack, depth);

		while (builder->is_wanted.len <= function)
			vec_push(&builder->is_wanted,
				 function_is_called(builder->functions, builder->is_wanted.len,
						    builder->request->function));
		if (builder->is_wanted.at[function] &&
		    (found == DICT_MISSING || builder->request->towards_callers))
			found = function;
	}
	return found;
}

/*
 * A recursive function has several neighbours in one stack. Each gets a walker, from the call that
 * is nearest to the walk's end, so that the way out of the recursion is never far.
 */
static void start_at_function(struct tree_builder *builder, uint32_t place)
{
	struct function_table *functions = builder->functions;
	struct stack stack = totals_stack(builder->totals, place);
	uint32_t wanted = find_wanted(builder, stack);
	bool is_reversed = builder->request->towards_callers, is_repeat = false;
	bool is_self_time = function_of(functions, stack, stack.depth - 1) == wanted;

	for (size_t from_end = 0; from_end < stack.depth && wanted != DICT_MISSING; from_end++) {
		size_t depth = is_reversed ? from_end : stack.depth - 1 - from_end;

		if (function_of(functions, stack, depth) != wanted)
			continue;
		if (from_end) {
			uint32_t neighbour =
				function_of(functions, stack, is_reversed ? depth - 1 : depth + 1);
			uint32_t *seen = vec_grow_to(&builder->last_seen_as_neighbour, neighbour);

			if (*seen == place + 1)
				continue;
			*seen = place + 1;
		}
		add_walker(builder, place, depth, is_self_time, is_repeat);
		is_repeat = true;
	}
}

/*
 * A node's children are made together, so a cached child before `first_child` has another parent.
 */
static uint32_t child_of(struct tree_builder *builder, uint32_t parent, uint32_t function,
			 uint32_t first_child)
{
	uint32_t *known = vec_grow_to(&builder->child_of_function, function);

	if (*known < first_child) {
		*known = builder->nodes.len;
		vec_push(&builder->nodes,
			 (struct node){ parent, function,
					.depth = builder->nodes.at[parent].depth +
						 builder->nodes.at[parent].further_count + 1 });
	}
	return *known;
}

/* Moves the walker on by one frame, and adds it to that frame's node. */
static void step(struct tree_builder *builder, struct walker *walker, uint32_t number)
{
	bool is_reversed = builder->request->towards_callers;
	struct node *node = &builder->nodes.at[number];

	walker->frames_left--;
	if (walker->frames_left)
		walker->frame += is_reversed ? -1 : 1;
	node->walker_count += walker->frames_left > 0;
	node->ends_a_stack |= !walker->frames_left;
	if (walker->is_repeat) {
		walker->is_repeat = false;
		return;
	}
	amount_add(&node->total, walker->amount);
	/* In a tree of callers, self is the function's own time when reached by that caller. */
	if (is_reversed ? walker->is_self_time : !walker->frames_left)
		amount_add(&node->self, walker->amount);
	if (walker->is_blocked)
		vec_grow_to(&builder->waited, number)->blocked += walker->amount.weight;
	if (walker->is_idle)
		vec_grow_to(&builder->waited, number)->idle += walker->amount.weight;
	if (builder->totals->has_counters)
		counter_sums_fold(builder->counters, number, &builder->totals->counters,
				  walker->place);
}

/* Reorders the parent's walkers, so that those of each child are adjacent. */
static void hand_down(struct tree_builder *builder, const struct node *parent, uint32_t first_child)
{
	struct walker *walkers = builder->walkers.at + parent->first_walker;
	struct node *nodes = builder->nodes.at;
	uint32_t end = parent->first_walker;

	for (uint32_t child = first_child; child < builder->nodes.len; child++)
		nodes[child].first_walker = end += nodes[child].walker_count;
	if (nodes[first_child].walker_count == parent->walker_count) {
		nodes[first_child].first_walker = parent->first_walker;
		return;
	}
	vec_reserve(&builder->moved, parent->walker_count);
	memcpy(builder->moved.at, walkers, parent->walker_count * sizeof(*walkers));
	for (uint32_t i = parent->walker_count; i--;)
		if (builder->moved.at[i].frames_left)
			builder->walkers.at[--nodes[builder->child_of_walker.at[i]].first_walker] =
				builder->moved.at[i];
}

static bool has_level(const struct tree_request *request, uint32_t depth)
{
	return !request->max_levels || depth <= request->max_levels;
}

static bool is_at_thread(const struct tree_builder *builder, const struct walker *walker,
			 uint32_t parent)
{
	if (builder->request->towards_callers)
		return walker->frames_left == 1;
	return parent == ROOT &&
	       walker->frame == totals_stack(builder->totals, walker->place).frames;
}

static void grow_children(struct tree_builder *builder, uint32_t number)
{
	const struct tree_request *request = builder->request;
	const struct node parent = builder->nodes.at[number];
	uint32_t first_child = builder->nodes.len, child = ROOT, last_frame = 0;
	bool last_was_thread = false;

	vec_reserve(&builder->child_of_walker, parent.walker_count);
	for (uint32_t i = 0; i < parent.walker_count; i++) {
		struct walker *walker = &builder->walkers.at[parent.first_walker + i];
		bool is_thread = is_at_thread(builder, walker, number);

		if (i + LOOKAHEAD < parent.walker_count)
			__builtin_prefetch(walker[LOOKAHEAD].frame);
		if (!i || *walker->frame != last_frame || is_thread != last_was_thread)
			child = child_of(
				builder, number,
				function_of_frame(builder->functions, *walker->frame, is_thread),
				first_child);
		last_frame = *walker->frame;
		last_was_thread = is_thread;
		builder->child_of_walker.at[i] = child;
		step(builder, walker, child);
	}
	if (parent.walker_count)
		hand_down(builder, &parent, first_child);
	for (child = first_child; child < builder->nodes.len; child++) {
		uint64_t weight = builder->nodes.at[child].total.weight;

		if (weight && has_level(request, builder->nodes.at[child].depth) &&
		    share_of(weight, builder->nodes.at[ROOT].total.weight) >= request->min_share)
			vec_push(&builder->to_grow[MAGNITUDES - 1 - __builtin_clzll(weight)],
				 child);
	}
}

static int compare_functions(const struct tree_builder *builder, uint32_t left, uint32_t right)
{
	const struct function_table *table = builder->functions;
	const struct function *a = function_at(table, builder->nodes.at[left].function);
	const struct function *b = function_at(table, builder->nodes.at[right].function);
	int order = strcmp(function_string(table, a->name), function_string(table, b->name));

	order = order ?: COMPARE(a->kind, b->kind);
	return order ?: strcmp(function_string(table, a->dso), function_string(table, b->dso));
}

/* Orders nodes by their paths, so that ties do not depend on the order of the input. */
static int compare_paths(const struct tree_builder *builder, uint32_t left, uint32_t right)
{
	for (; left != right;
	     left = builder->nodes.at[left].parent, right = builder->nodes.at[right].parent) {
		if (left == ROOT || right == ROOT)
			return left == ROOT ? -1 : 1;
		if (builder->nodes.at[left].function != builder->nodes.at[right].function)
			return compare_functions(builder, left, right);
	}
	return 0;
}

static int compare_weights(const void *a, const void *b, void *context)
{
	const struct tree_builder *builder = context;
	uint32_t left = *(const uint32_t *)a, right = *(const uint32_t *)b;
	const struct node *nodes = builder->nodes.at;
	int order = COMPARE(nodes[right].total.weight, nodes[left].total.weight);

	order = order ?: COMPARE(nodes[left].depth, nodes[right].depth);
	return order ?: compare_paths(builder, left, right);
}

static int compare_siblings(const void *a, const void *b, void *context)
{
	const struct tree_builder *builder = context;
	uint32_t left = *(const uint32_t *)a, right = *(const uint32_t *)b;

	return COMPARE(builder->nodes.at[left].parent, builder->nodes.at[right].parent)
		       ?: (builder->request->by_name ? compare_functions(builder, left, right) : 0)
		       ?: compare_weights(a, b, context);
}

static void heap_push(struct tree_builder *builder, uint32_t node)
{
	u32_vec *heap = &builder->heap;
	size_t at = heap->len;

	vec_push(heap, node);
	for (; at && compare_weights(&node, &heap->at[(at - 1) / 2], builder) < 0;
	     at = (at - 1) / 2)
		SWAP(heap->at[at], heap->at[(at - 1) / 2]);
}

static uint32_t heap_pop(struct tree_builder *builder)
{
	u32_vec *heap = &builder->heap;
	uint32_t first = heap->at[0];

	heap->at[0] = heap->at[--heap->len];
	for (size_t at = 0, below; (below = 2 * at + 1) < heap->len; at = below) {
		if (below + 1 < heap->len &&
		    compare_weights(&heap->at[below + 1], &heap->at[below], builder) < 0)
			below++;
		if (compare_weights(&heap->at[at], &heap->at[below], builder) < 0)
			break;
		SWAP(heap->at[at], heap->at[below]);
	}
	return first;
}

/*
 * Grows the heaviest nodes first, up to the limit. A child never outweighs its parent, so only the
 * kept nodes and their children are made. Returns whether any were left out.
 */
static bool grow_heaviest(struct tree_builder *builder, size_t limit)
{
	for (int magnitude = MAGNITUDES - 1; magnitude >= 0; magnitude--) {
		u32_vec *waiting = &builder->to_grow[magnitude];

		while (waiting->len || builder->heap.len) {
			if (builder->grown.len == limit)
				return true;
			while (waiting->len)
				heap_push(builder, waiting->at[--waiting->len]);
			vec_push(&builder->grown, heap_pop(builder));
			grow_children(builder, vec_last(&builder->grown));
		}
	}
	return false;
}

/*
 * Returns whether all walkers go on to the same function, and none ends there. A stack's last frame
 * needs a node of its own, because it has self time or is the thread.
 */
static bool go_on_together(struct tree_builder *builder, const struct walker *walkers,
			   uint32_t count)
{
	for (uint32_t i = 0; i < count; i++)
		if (walkers[i].frames_left == 1 ||
		    function_of_frame(builder->functions, *walkers[i].frame, false) !=
			    function_of_frame(builder->functions, *walkers->frame, false))
			return false;
	return true;
}

static void lengthen_run(struct tree_builder *builder, struct node *node)
{
	struct walker *walkers = builder->walkers.at + node->first_walker;

	if (node->ends_a_stack)
		return;
	node->further_frames = walkers->frame;
	while (has_level(builder->request, node->depth + node->further_count + 1) &&
	       go_on_together(builder, walkers, node->walker_count)) {
		node->further_count++;
		for (uint32_t i = 0; i < node->walker_count; i++) {
			walkers[i].frame += builder->request->towards_callers ? -1 : 1;
			walkers[i].frames_left--;
		}
	}
}

/* Grows the whole tree, with nodes only where stacks branch or end. */
static void grow_all(struct tree_builder *builder)
{
	for (int magnitude = MAGNITUDES - 1; magnitude >= 0; magnitude--) {
		for (u32_vec *waiting = &builder->to_grow[magnitude]; waiting->len;) {
			uint32_t node = waiting->at[--waiting->len];

			vec_push(&builder->grown, node);
			lengthen_run(builder, &builder->nodes.at[node]);
			grow_children(builder, node);
		}
	}
}

static void link_nodes(struct tree_builder *builder)
{
	struct node *nodes = builder->nodes.at;
	u32_vec *kept = &builder->grown;

	vec_sort(kept, compare_siblings, builder);
	while (kept->len) {
		uint32_t node = kept->at[--kept->len];
		struct node *parent = &nodes[nodes[node].parent];

		nodes[node].next_sibling = parent->first_child;
		parent->first_child = node;
	}
}

static void name_row(const struct call_tree *tree, uint32_t number, struct tree_row *row)
{
	const struct function_table *functions = &tree->functions;
	const struct function *function = function_at(functions, number);

	row->function = number;
	row->name = function_string(functions, function->name);
	row->dso = functions->by_dso ? function_string(functions, function->dso) : NULL;
	row->kind = function->kind;
}

static void add_rows(struct tree_builder *builder, struct call_tree *tree)
{
	struct node *nodes = builder->nodes.at;

	for (uint32_t number = nodes[ROOT].first_child; number != ROOT;) {
		struct node *node = &nodes[number],
			    *parent = &nodes[builder->nodes.at[number].parent];

		node->next_offset = parent->next_offset;
		parent->next_offset += node->total.weight;
		tree->depth_count = MAX(tree->depth_count, node->depth + node->further_count);
		tree->row_count += 1 + node->further_count;

		struct tree_row row = { .depth = node->depth - 1,
					node->self,
					node->total,
					node->next_offset,
					number,
					.run = tree->runs.len };

		name_row(tree, node->function, &row);
		if (number < builder->waited.len)
			row.waited = builder->waited.at[number];
		vec_push(&tree->runs,
			 (struct tree_run){ row, node->further_frames, node->further_count });
		if (node->first_child) {
			number = node->first_child;
			continue;
		}
		while (number != ROOT && !nodes[number].next_sibling)
			number = builder->nodes.at[number].parent;
		number = nodes[number].next_sibling;
	}
}

void call_tree_compute(const struct totals *totals, const struct tree_request *request,
		       struct call_tree *tree)
{
	struct tree_builder builder = { request, totals, &tree->functions, &tree->counters };
	bool wants_dso = request->function && function_id_has_dso(request->function);

	*tree = (struct call_tree){ .functions = { &totals->profile, request->by_dso || wants_dso,
						   request->joins_unnamed && !wants_dso },
				    .towards_callers = request->towards_callers };
	vec_grow_to(&builder.nodes, ROOT);
	vec_reserve(&builder.walkers, totals->by_place.len);
	for (uint32_t place = 0; place < totals->by_place.len; place++)
		(request->function ? start_at_function : start_at_end)(&builder, place);
	builder.nodes.at[ROOT].walker_count = builder.walkers.len;
	grow_children(&builder, ROOT);
	if (request->max_rows)
		tree->is_cut = grow_heaviest(&builder, request->max_rows);
	else
		grow_all(&builder);
	link_nodes(&builder);
	add_rows(&builder, tree);
	vec_free(&builder.nodes);
	vec_free(&builder.walkers);
	vec_free(&builder.moved);
	vec_free(&builder.waited);
	vec_free(&builder.child_of_walker);
	vec_free(&builder.child_of_function);
	vec_free(&builder.grown);
	vec_free(&builder.is_wanted);
	vec_free(&builder.last_seen_as_neighbour);
	vec_free(&builder.heap);
	for (int magnitude = 0; magnitude < MAGNITUDES; magnitude++)
		vec_free(&builder.to_grow[magnitude]);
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
	uint32_t frame = *(tree->towards_callers ? frames - row->step : frames + row->step);

	name_row(tree, function_of_known_frame(&tree->functions, frame), row);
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
