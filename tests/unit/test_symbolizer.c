#include "unit.h"

#include "symbolizer/index/spans.h"
#include "tests/tools/host_unwind.h"

#define ADDRESS_COUNT 300

TEST(resolved_claims_agree_with_painting_them_in_order)
{
	for (int round = 0; round < 200; round++) {
		autovec claim_vec claims = {};
		uint32_t painted[ADDRESS_COUNT] = {};

		for (uint32_t rank = 1; rank < 30; rank++) {
			uint64_t start = lrand48() % 250, end = start + lrand48() % 50;

			claims_add(&claims, start, end, rank, rank);
			while (start < end)
				painted[start++] = rank;
		}

		autovec span_vec spans = claims_resolve(&claims);

		for (uint64_t address = 0; address < ADDRESS_COUNT; address++)
			assert_int_equal(spans_cover(&spans, address)
						 ? spans.at[spans_search(&spans, address)].value
						 : 0,
					 painted[address]);
	}
}

static const char *name_at(const struct index *index, uint64_t address)
{
	struct symbol symbol;

	return index_find_symbol(index, address, &symbol) && symbol.name ? symbol.name : "none";
}

TEST(a_later_perf_map_entry_hides_only_its_own_range)
{
	static const char text[] =
		"1000 300 old one\n0x1100 0x100 new one\r\n2000 10\n3000 10 cut sh";
	CLEANUP(close_index)
	struct index *index = index_from(index_perf_map, text, sizeof(text) - 1);

	assert_string_equal(name_at(index, 0x10ff), "old one");
	assert_string_equal(name_at(index, 0x1100), "new one");
	assert_string_equal(name_at(index, 0x1200), "old one");
	assert_string_equal(name_at(index, 0x1300), "none");
	assert_string_equal(name_at(index, 0x2000), "none");
	assert_string_equal(name_at(index, 0x3000), "none");
}

TEST(a_kernel_function_ends_at_the_next_symbol)
{
	static const char text[] =
		"ffff1000 T _stext\nffff1000 T first\nffff1100 t second\nffff1200 T _etext\n"
		"ffff3000 b a_lock\nffff4000 R constant\nffff2f00 D init_task\n"
		"ffffa100 d data\t[kvm]\nffffa000 t in_module\t[kvm]\n";
	static const char hidden[] = "00000000 T _stext\n00000000 T first\n";
	CLEANUP(close_index)
	struct index *index = index_from(index_kallsyms, text, sizeof(text) - 1);

	assert_string_equal(name_at(index, 0xffff10ff), "first");
	assert_string_equal(name_at(index, 0xffff1100), "second");
	assert_string_equal(name_at(index, 0xffff1200), "none");
	assert_string_equal(name_at(index, 0xffffa0ff), "in_module");
	assert_string_equal(name_at(index, 0xffffa100), "none");
	assert_string_equal(name_at(index, kernel_variable_address(0xffff3008)), "a_lock");
	assert_string_equal(name_at(index, 0xffff3008), "none");
	assert_string_equal(name_at(index, kernel_variable_address(0xffff4000)), "none");
	assert_string_equal(name_at(index, kernel_variable_address(0xffffa100)), "none");
	assert_null(index_from(index_kallsyms, hidden, sizeof(hidden) - 1));
}

TEST(an_assemblers_marks_name_no_function)
{
	static const char text[] = "ffffa000 t $x\t[kvm]\nffffa000 t after_mark\t[kvm]\n"
				   "ffffa100 t before_mark\t[kvm]\nffffa100 t $x\t[kvm]\n"
				   "ffffa140 t $d\t[kvm]\nffffa180 t .Lloop\t[kvm]\n";
	CLEANUP(close_index)
	struct index *index = index_from(index_kallsyms, text, sizeof(text) - 1);

	assert_string_equal(name_at(index, 0xffffa010), "after_mark");
	for (uint64_t address = 0xffffa100; address < 0xffffa200; address += 0x40)
		assert_string_equal(name_at(index, address), "before_mark");
}

TEST(a_lock_is_not_named_after_the_start_of_its_section)
{
	static const char text[] = "ffff1000 T _stext\nffff3000 D __start_init_stack\n";
	CLEANUP(close_index)
	struct index *index = index_from(index_kallsyms, text, sizeof(text) - 1);

	assert_string_equal(name_at(index, kernel_variable_address(0xffff3040)), "none");
}

RUN(CASE(an_assemblers_marks_name_no_function),
    CASE(a_lock_is_not_named_after_the_start_of_its_section),
    CASE(resolved_claims_agree_with_painting_them_in_order),
    CASE(a_later_perf_map_entry_hides_only_its_own_range),
    CASE(a_kernel_function_ends_at_the_next_symbol))
