/*
 * Reads the memory of the visited task by following its page tables. The kernel's own helper takes
 * the process's mmap_lock and faults pages in, so it would hang on the very processes that are
 * stuck, and make others wait behind it. This takes no lock and brings no page in.
 *
 * The tables may change meanwhile. So an entry is followed only if the one that led to it still
 * holds, a copy counts only if its entry does, and nothing is read outside the host's RAM.
 */
#pragma once

#include "bpf/abi/script_code.h"
#include "bpf/abi/waits.h"
#include "bpf/kernel/task.h"
#include "bpf/unwind/arch.h"

#define MAX_FETCH_SIZE SCRIPT_LINES_SIZE
#define FETCH_PIECE 4096
#define MAX_TABLE_LEVELS 5
#define KNOWN_TABLES 8

#define ENTRY_VALID 1ULL
#if UNWIND_ARM64
#define ENTRY_ADDRESS ((1ULL << 48) - 1)
#define ENTRY_NOT_BLOCK 2ULL
#define ENTRY_SPECIAL (1ULL << 56)
#else
#define ENTRY_ADDRESS ((1ULL << 52) - 1)
#define ENTRY_HUGE (1ULL << 7)
#define ENTRY_SPECIAL (1ULL << 9)
#endif

/* A word of the kernel, and what it held when it was followed. */
struct link {
	__u64 address, value;
};

/* A table of the lowest level that this visit has been to. */
struct known_table {
	__u64 visit, region;
	__u64 address;
	struct link parent;
};

struct pager {
	__u64 visit, word;
	struct link parent, entry;
	struct known_table tables[KNOWN_TABLES];
	/* Kept here, since the deepest chains of calls leave little of the stack. */
	__u64 start, wanted, fetched, table;
	__u32 level;
	__u8 bytes[MAX_FETCH_SIZE + FETCH_PIECE];
};

struct direct_map direct_map;

PER_CPU(struct pager, this_pager)

/* Call it when another task is to be read. */
static __always_inline void forget_tables(void)
{
	struct pager *pager = this_pager();

	if (pager)
		pager->visit++;
}

/* 0 if it cannot be read. */
static __always_inline __u64 kernel_word(struct pager *pager, __u64 address)
{
	bpf_probe_read_kernel(&pager->word, sizeof(pager->word), (void *)address);
	return pager->word;
}

static __always_inline bool still_holds(struct pager *pager, const struct link *link)
{
	return kernel_word(pager, link->address) == link->value;
}

/* The kernel address of the 2^shift bytes that an entry leads to, or 0 if they are no RAM. */
static __always_inline __u64 target_of(__u64 entry, __u32 shift)
{
	__u64 physical = (entry & ENTRY_ADDRESS & ~direct_map.encryption_bits) >> shift << shift;

	return physical >= direct_map.ram_start && physical < direct_map.ram_end
		       ? direct_map.base + physical
		       : 0;
}

static __always_inline bool leads_to_table(__u64 entry, __u32 level)
{
#if UNWIND_ARM64
	return level > 1 && (entry & ENTRY_VALID) && (entry & ENTRY_NOT_BLOCK);
#else
	return level > 1 && (entry & ENTRY_VALID) && !(entry & ENTRY_HUGE);
#endif
}

/* NUMA balancing withholds the pages of threads that sleep. A special page may be a device's. */
static __always_inline __u64 page_of(__u64 entry, __u32 level, __u32 shift)
{
	if ((entry & ENTRY_SPECIAL) || !(entry & (ENTRY_VALID | direct_map.withheld_bit)))
		return 0;
#if UNWIND_ARM64
	return (level == 1) == !!(entry & ENTRY_NOT_BLOCK) ? target_of(entry, shift) : 0;
#else
	/* Since L1TF, the address of a page that is not valid is stored inverted. */
	return level == 1 || (entry & ENTRY_HUGE)
		       ? target_of(entry & ENTRY_VALID ? entry : ~entry, shift)
		       : 0;
#endif
}

static __always_inline __u64 next_address(const struct pager *pager)
{
	return pager->start + pager->fetched;
}

/* Of the addresses that one entry covers at this level. */
static __always_inline __u32 shift_at(__u32 level)
{
	return config.page_shift + (config.page_shift - 3) * (level - 1);
}

static __always_inline struct known_table *known_table(struct pager *pager)
{
	return &pager->tables[(next_address(pager) >> shift_at(2)) % KNOWN_TABLES];
}

static __always_inline void find_first_table(struct pager *pager)
{
	const struct known_table *known = known_table(pager);

	if (known->visit == pager->visit && known->region == next_address(pager) >> shift_at(2)) {
		pager->parent = known->parent;
		pager->table = known->address;
		pager->level = 1;
		return;
	}
	pager->parent.address =
		(__u64)current_task() + bpf_core_field_offset(struct task_struct, mm);
	pager->parent.value = kernel_word(pager, pager->parent.address);
	pager->table = kernel_word(pager, pager->parent.value +
						  bpf_core_field_offset(struct mm_struct, pgd));
	pager->level = direct_map.levels;
}

/* The kernel address of the next byte to fetch, or 0. It leaves the last two links in the pager. */
static __always_inline __u64 translate(struct pager *pager)
{
	find_first_table(pager);
#pragma nounroll
	for (int i = 0; i < MAX_TABLE_LEVELS && pager->table; i++, pager->level--) {
		__u64 index = next_address(pager) >> shift_at(pager->level);

		pager->entry.address = pager->table + (8 * index & ((1U << config.page_shift) - 1));
		pager->entry.value = kernel_word(pager, pager->entry.address);
		if (!still_holds(pager, &pager->parent))
			return 0;
		if (pager->level == 1)
			*known_table(pager) =
				(struct known_table){ pager->visit,
						      next_address(pager) >> shift_at(2),
						      pager->table, pager->parent };
		if (!leads_to_table(pager->entry.value, pager->level)) {
			__u32 shift = shift_at(pager->level);
			__u64 page = page_of(pager->entry.value, pager->level, shift);

			return page ? page + (next_address(pager) & ((1ULL << shift) - 1)) : 0;
		}
		pager->table = target_of(pager->entry.value, config.page_shift);
		pager->parent = pager->entry;
	}
	return 0;
}

/* Adds to pager->bytes what lies between there and the end of a page. False if it cannot. */
static __always_inline bool fetch_piece(struct pager *pager)
{
	if (next_address(pager) >= direct_map.user_end)
		return false;

	__u64 from = translate(pager), done = pager->fetched;
	__u64 size = FETCH_PIECE - from % FETCH_PIECE;

	if (size > pager->wanted - done)
		size = pager->wanted - done;
	OPAQUE(size);
	OPAQUE(done);
	if (!from || size > FETCH_PIECE || done > MAX_FETCH_SIZE ||
	    bpf_probe_read_kernel(pager->bytes + done, size, (void *)from) ||
	    !still_holds(pager, &pager->entry) || !still_holds(pager, &pager->parent))
		return false;
	pager->fetched += size;
	return true;
}

/* Returns the kernel address of a copy, or 0. Text may end early, at a page that is missing. */
__noinline __u64 fetch_user(__u64 address, __u64 size, int is_text)
{
	struct pager *pager = this_pager();

	if (!pager || !direct_map.levels || !size || size > MAX_FETCH_SIZE)
		return 0;
	pager->start = address;
	pager->wanted = size;
	pager->fetched = 0;
#pragma nounroll
	for (int i = 0; i <= MAX_FETCH_SIZE / FETCH_PIECE && fetch_piece(pager); i++)
		if (pager->fetched == pager->wanted)
			return (__u64)untyped(pager->bytes);

	__u64 fetched = pager->fetched;

	OPAQUE(fetched);
	if (!is_text || fetched > MAX_FETCH_SIZE)
		return 0;
	pager->bytes[fetched] = '\0';
	/* The text is whole only if it ends before that NUL. */
	return (__u64)bpf_probe_read_kernel_str(pager->bytes + MAX_FETCH_SIZE, FETCH_PIECE,
						pager->bytes) <= fetched
		       ? (__u64)untyped(pager->bytes)
		       : 0;
}
