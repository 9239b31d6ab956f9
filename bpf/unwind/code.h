/* Finds the file, or the JIT code, that an address of the current process lies in. */
#pragma once

#include "bpf/unwind/walk.h"

/* Linux 6.1 takes no key from a global function's argument, so this one is on the stack. */
static __always_inline struct file_info *find_file(__u64 key)
{
	return bpf_map_lookup_elem(&files, &key);
}

static __always_inline bool announce_file(struct walk *walk, const struct mapping *mapping)
{
	__u64 key = walk->code.object, tag = key + state.object_generation;
	struct known_file *known = &walk->files[key % KNOWN_FILES];

	if (known->announced_tag != tag &&
	    !announce_once(key, EVENT_FILE, mapping->file, mapping->start, mapping->end))
		return false;
	known->announced_tag = tag;
	return true;
}

/* NULL if the table of walk->code is not loaded. */
static __always_inline const struct table_info *find_table(struct walk *walk)
{
	__u64 key = walk->code.object, tag = key + state.table_generation;
	struct known_file *known = &walk->files[key % KNOWN_FILES];

	if (known->table_tag != tag) {
		struct file_info *file = find_file(key);

		if (!file || file->table.is_missing)
			return NULL;
		known->table = file->table;
		known->table_tag = tag;
	}
	return &known->table;
}

/* Where the runtime whose file is that of walk->code has its global state, or 0. */
static __always_inline __u64 runtime_state_address(const struct walk *walk,
						   const struct file_info *file)
{
	__u64 last_offset = walk->code.start + walk->code.size - 1 - walk->code.base, address = 0;

	for (int i = 0; i < MAX_RUNTIME_SEGMENTS; i++) {
		const struct runtime_segment *segment = &file->runtime.segments[i];

		if (segment->state_offset && segment->start <= last_offset)
			address = walk->code.base + segment->state_offset;
	}
	return address;
}

/* The file in whose place the mapping of walk->code lies, or 0. */
__noinline __u64 displaced_file(void)
{
	struct walk *walk = this_walk();
	struct mm_struct *mm = BPF_CORE_READ(current_task(), mm);

	if (!walk)
		return 0;

	__u64 start = walk->code.start, end = start + walk->code.size;

	if (start < BPF_CORE_READ(mm, end_code) && end > BPF_CORE_READ(mm, start_code))
		return (__u64)BPF_CORE_READ(mm, exe_file);
	if (!find_mapping(FOR_SAMPLE, mm, start - 1, &walk->neighbour))
		return 0;

	struct file *below = walk->neighbour.file;

	return find_mapping(FOR_SAMPLE, mm, end, &walk->neighbour) && walk->neighbour.file == below
		       ? (__u64)below
		       : 0;
}

/* Takes the mapping for a file's code, if the recorder has found it to be a copy of that. */
static __always_inline void find_original(struct mm_struct *mm, struct mapping *mapping)
{
	struct file *file = (void *)displaced_file();
	struct announcement *news = announcement();

	if (!file || !news)
		return;
	news->event.file = file_key(file);

	/* Forks have the same start of their stack, and share the copy. */
	__u64 key = hash_add(
		hash_add(news->event.file + BPF_CORE_READ(mm, start_stack), mapping->start),
		mapping->end);
	const struct file_info *copy = find_file(key);

	if (!copy) {
		announce_once(key, EVENT_COPY, file, mapping->start, mapping->end);
		return;
	}
	mapping->file = file;
	mapping->file_offset = copy->copied_from;
}

/*
 * Shared memory and huge pages have a file too, but no loader put a program there. Loaders map
 * regular files privately, and a JIT compiler needs its writes to show through.
 */
static __always_inline bool is_program_file(const struct mapping *mapping)
{
	struct file *file = mapping->file;
	struct inode *inode = BPF_CORE_READ(file, f_inode);

	if ((mapping->flags & VM_SHARED) || (BPF_CORE_READ(inode, i_mode) & S_IFMT) != S_IFREG)
		return false;
	return !(mapping->flags & (VM_MAYSHARE | VM_HUGETLB)) || BPF_CORE_READ(inode, i_nlink);
}

/* Points walk->code at the executable mapping that holds the address. */
__noinline int find_code(__u64 address)
{
	struct walk *walk = this_walk();
	struct task_struct *task = typed_task();
	struct known_thread *thread = known_thread(task);
	bool announced = true;

	if (!walk || !thread)
		return false;
	for (__u32 i = 0; i < RECENT_MAPPINGS && i < thread->mappings_found; i++) {
		if (address - thread->mappings[i].start < thread->mappings[i].size) {
			walk->code = thread->mappings[i];
			return true;
		}
	}

	struct mm_struct *mm = BPF_CORE_READ(task, mm);
	struct mapping *mapping = &walk->mapping;

	walk->closed_memory = JIT_NONE;
	/* Another thread may be changing the tree, so a miss gets a second try. */
	for (int try = 0; !find_mapping(FOR_SAMPLE, mm, address, mapping); try++)
		if (try)
			return false;

	enum jit_memory memory = mapping->flags & VM_SHARED ? JIT_SHARED : JIT_PRIVATE;

	if (!(mapping->flags & VM_EXEC)) {
		walk->closed_memory = mapping->file && memory == JIT_PRIVATE ? JIT_NONE : memory;
		return false;
	}

	struct code_mapping *code = &walk->code;

	*code = (struct code_mapping){ mapping->start, mapping->end - mapping->start };
	if (mapping->file && !is_program_file(mapping))
		mapping->file = NULL;
	if (!mapping->file || (mapping->flags & VM_HUGETLB))
		find_original(mm, mapping);
	if (mapping->file) {
		code->object = file_key(mapping->file);
		code->base = mapping->start - mapping->file_offset;
		announced = announce_file(walk, mapping);
	} else if (mapping->start == (__u64)BPF_CORE_READ(mm, context.vdso)) {
		code->object = OBJECT_VDSO;
		code->base = mapping->start;
	} else {
		code->object = process_key(task);
		code->is_jit = memory;
		announced = announce_once(code->object, EVENT_JIT_PROCESS, NULL, 0, 0);
	}
	walk->ring_was_full |= !announced;
	if (announced)
		thread->mappings[thread->mappings_found++ % RECENT_MAPPINGS] = *code;
	return true;
}
