#include "query/call_tree.h"

#define ROOT 0
#define MAX_SIMILAR_NAMES 5

struct node_key {
	uint32_t parent, function;
};

struct node {
	struct node_key key;
	struct amount self, total;
	uint32_t first_child, next_sibling; /* ROOT for none */
	uint32_t depth, eldest;
	uint64_t next_offset;
};

struct step {
	struct node_key from;
	uint32_t node;
};

struct grower {
	const struct tree_request *request;
	const struct totals *totals;
	struct function_table *functions;
	struct counter_sums *counters;
	struct dict younger_keys;
	u32_vec younger;
	VEC(struct node) nodes;
	VEC(struct step) last_path;
	u32_vec is_wanted; /* by function */
};

static const struct node_key *key_of(const struct grower *grower, uint32_t node)
{
	return &grower->nodes.at[node].key;
}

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

/* Most nodes have one child, which they know themselves. */
static uint32_t child_of(struct grower *grower, uint32_t parent, uint32_t function)
{
	struct node_key key = { parent, function };
	uint32_t *known = &grower->nodes.at[parent].eldest, number = grower->nodes.len;

	if (*known && key_of(grower, *known)->function != function)
		known = vec_grow_to(&grower->younger, profile_intern(&grower->younger_keys, key));
	if (*known)
		return *known;
	*known = number;
	vec_push(&grower->nodes, (struct node){ key });
	return number;
}

/* Neighbouring stacks start alike, so the last one's path saves most lookups. */
static void add_place(struct grower *grower, uint32_t place)
{
	const struct tree_request *request = grower->request;
	struct stack stack = totals_stack(grower->totals, place);
	struct amount amount = grower->totals->by_place.at[place];
	bool is_reversed = request->towards_callers;
	ssize_t leaf = (ssize_t)stack.depth - 1;
	ssize_t start = request->function ? find_start(grower, stack) : is_reversed ? leaf : 0;
	uint32_t number = ROOT;

	if (start < 0)
		return;
	amount_add(&grower->nodes.at[ROOT].total, amount);
	for (ssize_t depth = start; depth >= 0 && depth <= leaf; depth += is_reversed ? -1 : 1) {
		uint32_t function = function_of(grower->functions, stack, depth);
		struct step *step = vec_grow_to(&grower->last_path, labs(depth - start));

		if (!step->node || step->from.parent != number || step->from.function != function)
			*step = (struct step){ { number, function },
					       child_of(grower, number, function) };
		number = step->node;

		struct node *node = &grower->nodes.at[number];

		amount_add(&node->total, amount);
		if (grower->totals->has_counters)
			counter_sums_fold(grower->counters, number, &grower->totals->counters,
					  place);
		/* Among callers, self is the time in the function itself by way of that caller. */
		if ((is_reversed ? start : depth) == leaf)
			amount_add(&node->self, amount);
	}
}

static const char *name_of(const struct grower *grower, uint32_t node)
{
	return function_string(
		grower->functions,
		function_at(grower->functions, key_of(grower, node)->function)->name);
}

static enum frame_kind kind_of(const struct grower *grower, uint32_t node)
{
	return function_at(grower->functions, key_of(grower, node)->function)->kind;
}

/* An order of all nodes that does not depend on how the stacks came, with parents first. */
static int compare_paths(const struct grower *grower, uint32_t left, uint32_t right)
{
	for (; left != right;
	     left = key_of(grower, left)->parent, right = key_of(grower, right)->parent) {
		if (left == ROOT || right == ROOT)
			return left == ROOT ? -1 : 1;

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

static int compare_names(const void *a, const void *b, void *context)
{
	return strcmp(name_of(context, *(const uint32_t *)a),
		      name_of(context, *(const uint32_t *)b));
}

/* A weight that at least `max_rows` nodes have, so that millions need not be sorted. */
static uint64_t least_weight_kept(const struct grower *grower)
{
	size_t by_magnitude[64] = {}, count = 0;

	vec_each(node, &grower->nodes)
		by_magnitude[63 - __builtin_clzll(node->total.weight | 1)]++;
	for (int magnitude = 63; magnitude && grower->request->max_rows; magnitude--) {
		count += by_magnitude[magnitude];
		if (count > grower->request->max_rows)
			return UINT64_C(1) << magnitude;
	}
	return 1;
}

static void link_nodes(struct grower *grower)
{
	const struct tree_request *request = grower->request;
	struct node *nodes = grower->nodes.at;
	uint64_t least = least_weight_kept(grower);
	autovec u32_vec kept = {};

	for (uint32_t node = ROOT + 1; node < grower->nodes.len; node++) {
		if (nodes[node].total.weight < least ||
		    share_of(nodes[node].total.weight, nodes[ROOT].total.weight) <
			    request->min_share)
			continue;
		nodes[node].depth = nodes[key_of(grower, node)->parent].depth + 1;
		vec_push(&kept, node);
	}
	vec_sort(&kept, compare_weights, grower);
	if (request->max_rows)
		kept.len = MIN(kept.len, request->max_rows);
	if (request->by_name)
		vec_sort(&kept, compare_names, grower);
	while (kept.len) {
		uint32_t node = kept.at[--kept.len];
		struct node *parent = &nodes[key_of(grower, node)->parent];

		nodes[node].next_sibling = parent->first_child;
		parent->first_child = node;
	}
}

static void add_rows(struct grower *grower, struct call_tree *tree)
{
	struct node *nodes = grower->nodes.at;

	for (uint32_t number = nodes[ROOT].first_child; number != ROOT;) {
		struct node *node = &nodes[number],
			    *parent = &nodes[key_of(grower, number)->parent];

		node->next_offset = parent->next_offset;
		parent->next_offset += node->total.weight;
		tree->depth_count = MAX(tree->depth_count, node->depth);
		vec_push(&tree->rows,
			 (struct tree_row){ name_of(grower, number), kind_of(grower, number),
					    parent->depth, node->self, node->total,
					    node->next_offset, number });
		if (node->first_child) {
			number = node->first_child;
			continue;
		}
		while (number != ROOT && !nodes[number].next_sibling)
			number = key_of(grower, number)->parent;
		number = nodes[number].next_sibling;
	}
}

void call_tree_compute(const struct totals *totals, const struct tree_request *request,
		       struct call_tree *tree)
{
	struct grower grower = { request, totals, &tree->functions, &tree->counters };

	*tree = (struct call_tree){ .functions = { &totals->profile,
						   .joins_unnamed = request->joins_unnamed } };
	vec_grow_to(&grower.nodes, ROOT);
	for (uint32_t place = 0; place < totals->by_place.len; place++)
		add_place(&grower, place);
	link_nodes(&grower);
	add_rows(&grower, tree);
	dict_free(&grower.younger_keys);
	vec_free(&grower.younger);
	vec_free(&grower.nodes);
	vec_free(&grower.last_path);
	vec_free(&grower.is_wanted);
}

void call_tree_free(struct call_tree *tree)
{
	function_table_free(&tree->functions);
	counter_sums_free(&tree->counters);
	vec_free(&tree->rows);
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
