/* Gives a Python code object its key. */
#pragma once

#include "bpf/runtimes/python/abi.h"
#include "bpf/unwind/script_code.h"

struct python_code_reader {
	struct python_layout layout;
	__u64 process;
	__u8 code[256 + 8]; /* a copy, inside which any 8-bit offset stays */
};

PER_CPU(struct python_code_reader, python_code_reader)

struct python_text {
	__u64 data, size, width;
};

static __always_inline struct python_text python_text(const struct python_code_reader *reader,
						      __u8 field)
{
	const struct python_layout *layout = &reader->layout;
	__u64 object = FIELD(__u64, reader->code, field);
	__u64 head[3] = {}; /* its length, its hash and its flags */

	read_user(head, sizeof(head), (void *)(object + layout->object_size));

	__u64 flags = head[2] >> layout->text_kind_bit % 64, width = flags & 7;
	bool is_compact = flags >> 3 & 1, is_ascii = flags >> 4 & 1;

	return (struct python_text){ object +
					     (is_ascii ? layout->ascii_data : layout->compact_data),
				     is_compact ? head[0] * width : 0, width };
}

static __always_inline __u64 python_announce_code(struct python_code_reader *reader, __u64 identity)
{
	const struct python_layout *layout = &reader->layout;
	struct python_text name = python_text(reader, layout->code_name);
	struct python_text file = python_text(reader, layout->code_file);
	/* A bytes object has its size, its hash and then its data. */
	__u64 lines = FIELD(__u64, reader->code, layout->code_lines) + layout->object_size;

	if (!name.size)
		return OBJECT_UNKNOWN;
	begin_script_code(RUNTIME_PYTHON, PYTHON_FORM(layout->lines, name.width, file.width),
			  FIELD(__s32, reader->code, layout->code_first_line));
	add_script_part(SCRIPT_NAME, name.data, name.size);
	add_script_part(SCRIPT_FILE, file.data, file.size);
	add_script_part(SCRIPT_LINES, lines + 16, read_user_word(lines));
	return announce_script_code(identity);
}

static __always_inline __u64 python_code_identity(struct python_code_reader *reader, __u64 code)
{
	const struct python_layout *layout = &reader->layout;
	__u64 identity = hash_add(reader->process, code);

	identity = hash_add(identity, FIELD(__u64, reader->code, layout->code_name));
	identity = hash_add(identity, FIELD(__u64, reader->code, layout->code_file));
	identity = hash_add(identity, FIELD(__u64, reader->code, layout->code_lines));
	identity = hash_add(identity, FIELD(__u64, reader->code, layout->object_size));
	identity = hash_add(identity, FIELD(__u32, reader->code, layout->code_first_line));
	/* No two code objects have the same version. */
	if (layout->code_version)
		return hash_add(identity, FIELD(__u32, reader->code, layout->code_version));

	struct python_text name = python_text(reader, layout->code_name);

	return hash_user_text(identity, name.data, name.size);
}

/* Leaves a copy of the code object in the reader. */
__noinline __u64 python_code_key(__u64 code)
{
	struct python_code_reader *reader = python_code_reader();

	if (!reader ||
	    read_user(reader->code, reader->layout.code_bytecode ?: reader->layout.code_lines + 8,
		      (void *)code))
		return OBJECT_UNKNOWN;

	__u64 identity = python_code_identity(reader, code);

	return recall_script_code(identity) ?: python_announce_code(reader, identity);
}
