#include "analysis/core/suspects.h"

#include <math.h>

#include "analysis/core/functions.h"
#include "base/text.h"
#include "model/names/name_list.h"

/* It is over a half, so that no two siblings both have it. */
#define MOST 0.55
/* An incomplete stack tells a depth only if no whole one does. */
#define INCOMPLETE_WEIGHT 1e-3

/* Every stack starts in one of the first, so they tell less than an address does. */
#define ROOTS "_start __libc_start_* start_thread clone clone3 __clone* runtime.goexit*"
#define MAINS "main <module> <main> runtime.main"
#define ANONYMOUS "<anonymous* <lambda>*"
#define LIBRARY_FILES                                                                       \
	"lib* ld-* python python3* node nodejs ruby ruby3* perl perl5* php php8* php-fpm* " \
	"luajit* *.cpython-*"
#define LIBRARY_FUNCTIONS                                                                   \
	"std::* <std::* core::* <core::* alloc::* __gnu_cxx::* runtime java javax jdk sun " \
	"com.sun kotlin scala System Microsoft *$$Lambda* */lib/python* */site-packages/* " \
	"*/node_modules/* *(node:* */gems/* */lib/ruby/* */vendor/* */perl/* *<frozen*"

enum code_role code_role_of(const struct profile *profile, uint32_t frame)
{
	const char *text = profile_frame_text(profile, frame);
	const char *file = basename(profile_string(
		profile, profile_module(profile, profile_frame(profile, frame)->module)->path));
	size_t length;
	enum frame_kind kind = frame_name_kind(text, &length);

	if (*text == '[' || kind == FRAME_INLINED || kind > FRAME_JIT || name_list_has(ROOTS, text))
		return CODE_NAMELESS;
	if (kind == FRAME_KERNEL)
		return CODE_KERNEL;
	if (name_list_has(C_LIBRARIES, file) || name_list_has(MAINS, text))
		return CODE_PLUMBING;
	if (name_list_has(LIBRARY_FILES, file) || name_list_has(LIBRARY_FUNCTIONS, text))
		return CODE_LIBRARY;
	if (name_list_has(ANONYMOUS, text))
		return CODE_OWN_ANONYMOUS;
	/* A runtime's stubs have neither a class nor a file. */
	return kind != FRAME_JIT ? CODE_OWN : strpbrk(text, ".(") ? CODE_OWN_SCRIPT : CODE_LIBRARY;
}

void suspects_add_stack(struct suspects *suspects, double before, double after, bool is_whole)
{
	suspects->all.before += before;
	suspects->all.after += after;
	suspects->stack = (struct suspect){ before, after,
					    .depth_weight = fmax(after, 0) *
							    (is_whole ? 1 : INCOMPLETE_WEIGHT),
					    .last_stack = suspects->stack.last_stack + 1 };
}

void suspects_add_frame(struct suspects *suspects, uint32_t function, enum code_role role,
			size_t depth)
{
	struct suspect *suspect = vec_grow_to(&suspects->functions, function);
	const struct suspect *stack = &suspects->stack;

	if (suspect->last_stack == stack->last_stack)
		return;
	suspect->last_stack = stack->last_stack;
	suspect->role = MAX(suspect->role, role);
	suspect->before += stack->before;
	suspect->after += stack->after;
	suspect->depth_sum += stack->depth_weight * (double)depth;
	suspect->depth_weight += stack->depth_weight;
}

double suspects_growth(const struct suspects *suspects)
{
	double most = suspects->all.after - suspects->all.before;

	vec_each(each, &suspects->functions)
		most = fmax(most, each->after - each->before);
	return most;
}

double suspects_shift(const struct suspects *suspects, bool is_loss)
{
	const struct suspect *all = &suspects->all;
	double most = 0;

	if (all->before <= 0 || all->after <= 0)
		return 1;
	vec_each(each, &suspects->functions)
		most = fmax(most, (each->after / all->after - each->before / all->before) *
					  (is_loss ? -1 : 1));
	return most;
}

static bool was_mostly_there(const struct suspects *suspects, const struct suspect *suspect)
{
	return suspect->before > MOST * suspects->all.before;
}

/* An application may live in a library. Its program's event loop then says nothing. */
static enum code_role rank_of(const struct suspects *suspects, const struct suspect *suspect)
{
	return suspect->role == CODE_OWN && was_mostly_there(suspects, suspect)
		       ? CODE_LIBRARY
		       : MIN(suspect->role, CODE_OWN);
}

uint32_t suspects_choose(const struct suspects *suspects)
{
	double least = MOST * suspects_growth(suspects);
	const struct suspect *best = NULL;
	bool has_name = false;

	vec_each(each, &suspects->functions)
		has_name |= each->role == CODE_OWN_SCRIPT && each->after - each->before >= least &&
			    !was_mostly_there(suspects, each);
	vec_each(each, &suspects->functions) {
		if (has_name && each->role == CODE_OWN_ANONYMOUS)
			continue;
		if (each->role == CODE_NAMELESS || least <= 0 || each->after - each->before < least)
			continue;
		if (!best || (COMPARE(rank_of(suspects, each), rank_of(suspects, best))
				      ?: COMPARE(each->depth_sum / each->depth_weight,
						 best->depth_sum / best->depth_weight)) > 0)
			best = each;
	}
	return best ? best - suspects->functions.at : DICT_MISSING;
}
