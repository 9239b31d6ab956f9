/*
 * Collects the symbols, lines and unwind rules that the parsers find, and writes them as an index.
 * Addresses are link-time addresses, and a range includes its start but not its end.
 */
#pragma once

#include "base/dict.h"
#include "symbolizer/index/spans.h"

#define MAX_SYMBOL_LENGTH 1024

/* If two symbols cover an address, the one with the higher rank names it. */
enum symbol_rank {
	RANK_NAMELESS,
	RANK_UNSIZED = 1 << 16,
	RANK_SIZED = 2 << 16,
	RANK_FOLDED = 3 << 16,
	RANK_RUNTIME = 4 << 16,
};

/* If two unwind rules cover an address, the one with the higher rank is used. */
enum rule_rank {
	RULE_FROM_CODE,
	RULE_FROM_DEBUG_FRAME,
	RULE_FROM_EH_FRAME,
	RULE_FROM_RUNTIME,
	RULE_OVERRIDE,
};

struct builder {
	struct index_header header;
	struct dict strings, lines, rules;
	VEC(struct index_segment) segments; /* the executable ones */
	VEC(struct index_inline) inlines;
	claim_vec symbols, shared_claims, line_claims, inline_claims, rule_claims;
	claim_vec described; /* functions that have unwind information */
};

void builder_init(struct builder *builder);
void builder_free(struct builder *builder);

/* Adds a string, cut to MAX_SYMBOL_LENGTH bytes, and returns its offset in INDEX_STRINGS. */
uint32_t builder_string(struct builder *builder, const char *text);

/* Returns a symbol's name as it is in the source, without parameters. The caller frees it. */
char *demangle(const char *symbol);

/* Demangles a symbol's name, and adds it as builder_string() does. */
uint32_t builder_symbol_name(struct builder *builder, const char *name);

/* Records the source line of a range of code. */
void builder_add_line(struct builder *builder, uint64_t start, uint64_t end,
		      struct index_line line);

/* Records how to unwind from a range of code. */
void builder_add_rule(struct builder *builder, uint64_t start, uint64_t end,
		      const struct unwind_rule *rule, enum rule_rank rank);

/* Records a rule of a kind that needs no offsets or registers. */
static inline void builder_add_kind(struct builder *builder, uint64_t start, uint64_t end,
				    enum unwind_kind kind, enum rule_rank rank)
{
	builder_add_rule(builder, start, end, &(struct unwind_rule){ .kind = kind }, rank);
}

/* Sets where a rule finds one of the caller's saved registers. */
static inline void rule_set_place(struct unwind_rule *rule, enum unwind_saved saved,
				  enum unwind_place place, int16_t offset)
{
	rule->saved_places = (rule->saved_places & ~(0xf << 4 * saved)) | place << 4 * saved;
	rule->saved_offset[saved] = offset;
}

/* Writes the index, after which the builder can only be freed. Returns 0 or a negative errno. */
int builder_write(struct builder *builder, int fd);
