#include "symbolizer/index/builder.h"

#include <libiberty/demangle.h>
#include <stddef.h>
#include <xxhash.h>

#include "base/io.h"
#include "base/text.h"
#include "symbolizer/index/unwind_table.h"

#define PIECE_BYTES 16384

void builder_init(struct builder *builder)
{
	*builder = (struct builder){ .header.version = INDEX_VERSION };
	memcpy(builder->header.magic, INDEX_MAGIC, sizeof(builder->header.magic));
	builder_string(builder, "");
	dict_add(&builder->rules, &(struct unwind_rule){ .kind = UNWIND_NO_INFO },
		 sizeof(struct unwind_rule));
}

void builder_free(struct builder *builder)
{
	dict_free(&builder->strings);
	dict_free(&builder->lines);
	dict_free(&builder->rules);
	vec_free(&builder->segments);
	vec_free(&builder->inlines);
	vec_free(&builder->symbols);
	vec_free(&builder->shared_claims);
	vec_free(&builder->line_claims);
	vec_free(&builder->inline_claims);
	vec_free(&builder->rule_claims);
	vec_free(&builder->described);
}

uint32_t builder_string(struct builder *builder, const char *text)
{
	uint32_t id = dict_add(&builder->strings, text, strnlen(text, MAX_SYMBOL_LENGTH));

	return builder->strings.entries.at[id].offset;
}

char *demangle(const char *symbol)
{
	/* Drop a symbol version, and the suffix that ThinLTO gives to promoted functions. */
	autofree char *bare = must_asprintf("%.*s", (int)strcspn(symbol, "@"), symbol);
	char *promoted = strstr(bare, ".llvm.");

	if (promoted)
		*promoted = '\0';
	return cplus_demangle(bare, DMGL_AUTO) ?: must_strdup(bare);
}

uint32_t builder_symbol_name(struct builder *builder, const char *name)
{
	if (!starts_with(name, "_Z") && !starts_with(name, "_R") && !strpbrk(name, "@."))
		return builder_string(builder, name);

	autofree char *demangled = demangle(name);

	return builder_string(builder, demangled);
}

void builder_add_line(struct builder *builder, uint64_t start, uint64_t end, struct index_line line)
{
	uint32_t number = dict_add(&builder->lines, &line, sizeof(line));
	struct claim *last = builder->line_claims.len ? &vec_last(&builder->line_claims) : NULL;

	if (last && last->value == number && last->end == start && start < end &&
	    end - last->start <= UINT32_MAX)
		last->end = end;
	else
		claims_add(&builder->line_claims, start, end, number, 0);
}

void builder_add_rule(struct builder *builder, uint64_t start, uint64_t end,
		      const struct unwind_rule *rule, enum rule_rank rank)
{
	uint32_t number = dict_add(&builder->rules, rule, sizeof(*rule));

	claims_add(&builder->rule_claims, start, end, number < 1 << UNWIND_RULE_BITS ? number : 0,
		   rank);
}

static void add_section(struct builder *builder, struct buf *out, enum index_section section,
			const void *bytes, size_t size)
{
	while (out->len % sizeof(union unwind_cell))
		buf_add_char(out, 0);
	builder->header.sections[section].offset = out->len;
	builder->header.sections[section].size = size;
	buf_add(out, bytes, size);
}

static void add_spans(struct builder *builder, struct buf *out, enum index_section section,
		      claim_vec *claims)
{
	autovec span_vec spans = claims_resolve(claims);

	vec_free(claims);
	add_section(builder, out, section, spans.at, spans.len * sizeof(*spans.at));
}

/* Converts the rules' addresses to file offsets, which the kernel can get from a mapping. */
static span_vec rules_by_offset(struct builder *builder)
{
	autovec claim_vec moved = {};

	vec_each(segment, &builder->segments) {
		uint64_t shift = segment->offset - segment->address;

		vec_each(claim, &builder->rule_claims) {
			uint64_t start = MAX(claim->start, segment->address);
			uint64_t end = MIN(claim->end, segment->address + segment->size);

			if (start < end)
				claims_add(&moved, start + shift, end + shift, claim->value,
					   claim->rank);
		}
	}
	vec_free(&builder->rule_claims);
	return claims_resolve(&moved);
}

static void encode_rules(struct builder *builder, struct buf *table)
{
	autovec span_vec spans = rules_by_offset(builder);

	unwind_table_encode(&builder->rules, &spans, table, &builder->header.unwind);
}

/*
 * Linux caches a large write in units of up to 2 MB, and a reader that touches one byte of a unit
 * then maps all of it.
 */
static int write_in_pieces(int fd, const struct buf *bytes)
{
	int error = 0;

	for (size_t done = 0; done < bytes->len && !error; done += PIECE_BYTES)
		error = write_all(fd, bytes->at + done, MIN(bytes->len - done, PIECE_BYTES));
	return error;
}

int builder_write(struct builder *builder, int fd)
{
	autobuf struct buf out = {}, lines = {}, unwind = {};
	size_t checked_from = offsetof(struct index_header, version);

	encode_rules(builder, &unwind);
	for (uint32_t i = 0; i < dict_count(&builder->lines); i++)
		buf_add(&lines, dict_key(&builder->lines, i), sizeof(struct index_line));

	buf_extend(&out, sizeof(builder->header));
	add_section(builder, &out, INDEX_SEGMENTS, builder->segments.at,
		    builder->segments.len * sizeof(*builder->segments.at));
	add_spans(builder, &out, INDEX_SYMBOLS, &builder->symbols);
	add_spans(builder, &out, INDEX_SHARED_SPANS, &builder->shared_claims);
	add_section(builder, &out, INDEX_STRINGS, builder->strings.keys.at,
		    builder->strings.keys.len);
	add_spans(builder, &out, INDEX_LINE_SPANS, &builder->line_claims);
	add_section(builder, &out, INDEX_LINES, lines.at, lines.len);
	add_spans(builder, &out, INDEX_INLINE_SPANS, &builder->inline_claims);
	add_section(builder, &out, INDEX_INLINES, builder->inlines.at,
		    builder->inlines.len * sizeof(*builder->inlines.at));
	add_section(builder, &out, INDEX_UNWIND, unwind.at, unwind.len);

	struct index_header *header = (struct index_header *)out.at;

	*header = builder->header;
	header->checksum = XXH3_64bits(out.at + checked_from, out.len - checked_from);
	return write_in_pieces(fd, &out);
}
