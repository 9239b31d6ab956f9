#include "symbolizer/unwind/entry_points.h"

/* Finds functions in a gap between those with CFI, for files that have no symbols. */
static void search_gap(const struct elf_file *file, uint64_t start, uint64_t end, u64_vec *starts)
{
	struct cursor gap = elf_bytes_at(file, start);

	gap.left = MIN(gap.left, end - start);
	/* glibc ends the CFI of clone() just before its system call. */
	if (cursor_starts_with(gap, "\x0f\x05", 2))
		vec_push(starts, start);
	for (struct cursor rest = gap; rest.left;) {
		const uint8_t *prologue = memmem(rest.at, rest.left, "\x55\x48\x89\xe5", 4);

		if (!prologue)
			break;
		vec_push(starts, start + (prologue - gap.at));
		rest = cursor_from(rest, prologue - rest.at + 1);
	}
}

static void search_section(struct elf_file *file, struct elf_section *section,
			   const span_vec *described, u64_vec *starts)
{
	uint64_t at = section->header.sh_addr, end = at + section->header.sh_size;
	uint32_t type = section->header.sh_type;

	if (type == SHT_INIT_ARRAY || type == SHT_FINI_ARRAY)
		for (struct cursor entries = elf_section_bytes(file, section); entries.left;)
			vec_push(starts, cursor_uint(&entries, 8));
	if (!(section->header.sh_flags & SHF_EXECINSTR))
		return;
	if (!strcmp(section->name, ".init") || !strcmp(section->name, ".fini"))
		vec_push(starts, at);
	for (size_t i = spans_search(described, at); at < end && !elf_is_arm64(file); i++) {
		bool is_last = i >= described->len;

		if (is_last || described->at[i].start > at)
			search_gap(file, at, is_last ? end : MIN(described->at[i].start, end),
				   starts);
		at = is_last ? end : span_end(&described->at[i]);
	}
}

u64_vec entry_points_find(struct elf_file *file, const span_vec *described)
{
	u64_vec starts = {};

	vec_each(section, &file->sections)
		search_section(file, section, described, &starts);
	return starts;
}
