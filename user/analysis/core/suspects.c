#include "analysis/core/suspects.h"

#include <math.h>

#include "analysis/core/functions.h"
#include "base/text.h"
#include "model/names/name_list.h"

/* It is over a half, so that no two siblings both have it. */
#define MOST 0.55
#define LARGE_PART 0.25
#define RARE_BEFORE 0.2
/* An incomplete stack tells a depth only if no whole one does. */
#define INCOMPLETE_WEIGHT 1e-3

#define MAINS "main runtime.main"
/* A script may do all its work at its top level, which then has at least the name of a file. */
#define TOP_LEVELS "<module> <main>"
#define INTERPRETER_CALLS                                                                  \
	"_PyEval_* PyEval_Eval* _PyObject_MakeTpCall _PyObject_FastCall* _PyObject_Call* " \
	"PyObject_Call* PyObject_Vectorcall* _PyFunction_Vectorcall vm_exec* rb_vm_exec "  \
	"execute_ex Perl_runops_* Builtins_JSEntry* v8::Function::Call "                   \
	"v8::internal::Execution::* *namespace)::Invoke"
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

	if (*text == '[' || kind == FRAME_INLINED || kind > FRAME_JIT ||
	    name_list_has(ROOT_FUNCTIONS, text))
		return CODE_NAMELESS;
	if (kind == FRAME_KERNEL)
		return CODE_KERNEL;
	if (name_list_has(C_LIBRARIES, file) || name_list_has(MAINS, text) ||
	    name_list_has(INTERPRETER_CALLS, text))
		return CODE_PLUMBING;
	if (name_list_has(LIBRARY_FILES, file) || name_list_has(LIBRARY_FUNCTIONS, text) ||
	    name_list_has(TOP_LEVELS, text))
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

static double growth_of(const struct suspect *suspect)
{
	return suspect->after - suspect->before;
}

double suspects_growth(const struct suspects *suspects)
{
	double most = growth_of(&suspects->all);

	vec_each(each, &suspects->functions)
		most = fmax(most, growth_of(each));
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

static double depth_of(const struct suspect *suspect)
{
	return suspect->depth_sum / suspect->depth_weight;
}

uint32_t suspects_choose(const struct suspects *suspects)
{
	double least = MOST * suspects_growth(suspects);
	const struct suspect *best = NULL;
	bool has_name = false;

	vec_each(each, &suspects->functions)
		has_name |= each->role == CODE_OWN_SCRIPT && growth_of(each) >= least &&
			    !was_mostly_there(suspects, each);
	vec_each(each, &suspects->functions) {
		if (has_name && each->role == CODE_OWN_ANONYMOUS)
			continue;
		if (each->role == CODE_NAMELESS || least <= 0 || growth_of(each) < least)
			continue;
		if (!best || (COMPARE(rank_of(suspects, each), rank_of(suspects, best))
				      ?: COMPARE(depth_of(each), depth_of(best))) > 0)
			best = each;
	}
	return best ? best - suspects->functions.at : DICT_MISSING;
}

uint32_t suspects_choose_own_part(const struct suspects *suspects, uint32_t chosen)
{
	double least = LARGE_PART * suspects_growth(suspects);
	const struct suspect *best = NULL;

	if (least <= 0 || (chosen != DICT_MISSING &&
			   rank_of(suspects, &suspects->functions.at[chosen]) == CODE_OWN))
		return DICT_MISSING;
	vec_each(each, &suspects->functions)
		if (each->role >= CODE_OWN && growth_of(each) >= least &&
		    each->before <= RARE_BEFORE * each->after &&
		    !was_mostly_there(suspects, each) &&
		    (!best || (COMPARE(growth_of(each), growth_of(best))
				       ?: COMPARE(depth_of(each), depth_of(best))) > 0))
			best = each;
	return best ? best - suspects->functions.at : DICT_MISSING;
}

static int compare_depths(const void *a, const void *b, void *context)
{
	const struct suspect *functions = context;

	return COMPARE(depth_of(functions + *(const uint32_t *)a),
		       depth_of(functions + *(const uint32_t *)b));
}

u32_vec suspects_callers_of(const struct suspects *suspects, uint32_t chosen)
{
	const struct suspect *end = &suspects->functions.at[chosen];
	double least = MOST * suspects_growth(suspects);
	u32_vec callers = {};

	vec_each(each, &suspects->functions)
		if (growth_of(each) >= least && depth_of(each) < depth_of(end) &&
		    !was_mostly_there(suspects, each) &&
		    rank_of(suspects, each) >= MAX(rank_of(suspects, end), CODE_LIBRARY))
			vec_push(&callers, each - suspects->functions.at);
	vec_sort(&callers, compare_depths, suspects->functions.at);
	return callers;
}
