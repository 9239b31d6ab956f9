#include "record/sources/waits/direct_map.h"

#include <bpf/bpf.h>
#include <sys/mman.h>

#include "base/io.h"
#include "base/system/random.h"

#define GIGABYTE (UINT64_C(1) << 30)
#define BIT(number) (UINT64_C(1) << (number))

static bool ask(const struct surveyor *surveyor, enum survey_topic topic, uint64_t address)
{
	uint64_t arguments[] = { topic, address };
	struct bpf_test_run_opts options = { .sz = sizeof(options),
					     .ctx_in = arguments,
					     .ctx_size_in = sizeof(arguments) };

	return !bpf_prog_test_run_opts(surveyor->program, &options) && options.retval;
}

/* Each zone has a line "spanned PAGES", and then, unless it is empty, "start_pfn: PAGE". */
static bool find_ram(struct direct_map *map)
{
	autobuf struct buf zones = {};
	uint64_t pages = 0;

	read_file(AT_FDCWD, "/proc/zoneinfo", 0, 64U << 20, &zones);
	map->ram_start = UINT64_MAX;
	for (char *rest = zones.at, *line; (line = strsep(&rest, "\n"));) {
		line += strspn(line, " ");

		char *number = strchrnul(line, ' ');

		if (!strncmp(line, "spanned ", strlen("spanned "))) {
			pages = strtoull(number, NULL, 10);
		} else if (!strncmp(line, "start_pfn: ", strlen("start_pfn: ")) && pages) {
			uint64_t first = strtoull(number, NULL, 10);

			map->ram_start = MIN(map->ram_start, first * getpagesize());
			map->ram_end = MAX(map->ram_end, (first + pages) * getpagesize());
		}
	}
	return map->ram_end;
}

#ifdef __aarch64__
#define WITHHELD_BITS            \
	{                        \
		BIT(58), BIT(11) \
	} /* before Linux 6.10, and since */
#else
#define WITHHELD_BITS  \
	{              \
		BIT(8) \
	}
#endif

static bool finds_word(const struct surveyor *surveyor, const uint64_t *address, uint64_t word)
{
	return ask(surveyor, SURVEY_USER_WORD, (uint64_t)address) && *surveyor->word == word;
}

/* A page that is set to PROT_NONE is marked as NUMA balancing marks one. */
static bool reads_own_page(const struct surveyor *surveyor)
{
	static const uint64_t withheld_bits[] = WITHHELD_BITS;
	uint64_t *page = mmap(NULL, getpagesize(), PROT_READ | PROT_WRITE,
			      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (page == MAP_FAILED)
		return false;

	uint64_t word = *page = random_number();
	bool reads = finds_word(surveyor, page, word);

	mprotect(page, getpagesize(), PROT_NONE);
	for (size_t i = 0; reads && i < ARRAY_SIZE(withheld_bits); i++) {
		surveyor->map->withheld_bit = withheld_bits[i];
		if (finds_word(surveyor, page, word))
			break;
		surveyor->map->withheld_bit = 0;
	}
	munmap(page, getpagesize());
	return reads;
}

#ifdef __aarch64__
/* With wider addresses than these, the direct map grows only downwards. */
#define USUAL_ADDRESS_BITS 48
#define ALIGNMENT_WITH_LARGE_PAGES (UINT64_C(32) << 20)

/*
 * The direct map is aligned, which leaves few physical addresses for this process's top page table.
 * Only the right one leads to this process's memory. None is tried that would put RAM outside the
 * lower half of the kernel's addresses, since a device may be mapped there.
 */
static bool find_base(const struct surveyor *surveyor)
{
	struct direct_map *map = surveyor->map;
	uint64_t top_table = surveyor->survey->top_table;
	uint64_t step = getpagesize() == 4096 ? GIGABYTE : ALIGNMENT_WITH_LARGE_PAGES;
	int page_bits = __builtin_ctz(getpagesize());
	int width = 64 - __builtin_clzll(~top_table | (map->user_end - 1));
	uint64_t first = -BIT(width), end = -BIT(MIN(width, USUAL_ADDRESS_BITS) - 1);

	map->levels = howmany(width - page_bits, page_bits - 3);
	for (uint64_t physical = map->ram_start + (top_table - map->ram_start) % step;
	     physical < map->ram_end && map->ram_end <= BIT(48); physical += step) {
		map->base = top_table - physical;
		if (map->base + map->ram_start >= first && map->base + map->ram_end <= end &&
		    reads_own_page(surveyor))
			return true;
	}
	return false;
}
#else
/* The array of struct page starts at a whole gigabyte, with an unmapped gap below it. */
static uint64_t find_page_array(const struct surveyor *surveyor)
{
	uint64_t size = surveyor->map->ram_end / getpagesize() * surveyor->survey->page_size;
	uint64_t known = surveyor->survey->stack_page, found = 0;

	for (uint64_t start = known & -GIGABYTE; known - start < size; start -= GIGABYTE)
		if (ask(surveyor, SURVEY_KERNEL_WORD, start))
			found = start;
	return found;
}

/* Under memory encryption, each entry has a bit set that lies above all RAM. */
static void find_encryption(const struct surveyor *surveyor)
{
	struct direct_map *map = surveyor->map;
	uint64_t index = (map->user_end - 1) >> (12 + 9 * (map->levels - 1));

	if (ask(surveyor, SURVEY_KERNEL_WORD, surveyor->survey->top_table + 8 * index))
		map->encryption_bits =
			*surveyor->word & -BIT(64 - __builtin_clzll(map->ram_end - 1));
}

/*
 * The direct map starts at a whole gigabyte too, which leaves few physical addresses for this
 * process's top page table. The right one's struct page names this process as its owner.
 */
static bool find_base(const struct surveyor *surveyor)
{
	const struct kernel_survey *survey = surveyor->survey;
	struct direct_map *map = surveyor->map;
	uint64_t pages = find_page_array(surveyor);

	map->levels = ~survey->top_table >> 47 ? 5 : 4;
	for (uint64_t physical = survey->top_table % GIGABYTE; pages && physical < map->ram_end;
	     physical += GIGABYTE) {
		uint64_t page = pages + physical / getpagesize() * survey->page_size;

		if (ask(surveyor, SURVEY_KERNEL_WORD, page + survey->mm_offset) &&
		    *surveyor->word == survey->mm) {
			map->base = survey->top_table - physical;
			find_encryption(surveyor);
			return true;
		}
	}
	return false;
}
#endif

bool direct_map_find(const struct surveyor *surveyor)
{
	struct direct_map *map = surveyor->map;

	/* Stacks and libraries lie near the end of the addresses that a program gets by default. */
	*map = (struct direct_map){
		.user_end = BIT(64 - __builtin_clzll((uint64_t)__builtin_frame_address(0)))
	};
	if (find_ram(map) && ask(surveyor, SURVEY_CALLER, 0) && find_base(surveyor) &&
	    reads_own_page(surveyor))
		return true;
	*map = (struct direct_map){};
	return false;
}
