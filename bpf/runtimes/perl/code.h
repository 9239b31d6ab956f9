/* Gives a Perl sub its key. A sub's file is that of the statement that it is running. */
#pragma once

#include "bpf/runtimes/perl/abi.h"
#include "bpf/unwind/script_code.h"

#define PERL_HAS_OWN_NAME 0x8000
#define PERL_IS_ANONYMOUS 0x80
#define PERL_HASH_HAS_NAMES 0x2000000
#define PERL_STATEMENT_LINE 36
#define PERL_STATEMENT_FILE 48

struct perl_value {
	__u64 body;
	__u32 references, flags;
	__u64 data;
};

struct perl_sub {
	__u64 head[4];
	__u64 package, start, root, glob, file, pads, outside;
	__u32 sequence, flags;
};

struct perl_glob {
	__u64 head[4];
	__u64 name, package;
};

/* A shared string. Its text follows. */
struct perl_key {
	__u32 hash, size;
};

struct perl_code_reader {
	struct perl_layout layout;
	__u64 process;
	struct perl_sub sub;
};

PER_CPU(struct perl_code_reader, perl_code_reader)

static __always_inline void perl_add_key(enum script_part part, __u64 key, __u32 skipped)
{
	add_script_part(part, key + sizeof(struct perl_key) + skipped,
			read_user_int(key + offsetof(struct perl_key, size)) - skipped +
				PERL_KEY_TRAILER);
}

/* The key with a package's name, or 0. */
static __always_inline __u64 perl_package_name(const struct perl_layout *layout, __u64 package)
{
	struct perl_value hash = {};

	read_user(&hash, sizeof(hash), (void *)package);
	if (!(hash.flags & PERL_HASH_HAS_NAMES))
		return 0;

	__u64 names = layout->has_names_in_body
			      ? hash.body + 32
			      : hash.data + 8 * (read_user_word(hash.body + 24) + 1);
	__u64 name = read_user_word(names);

	/* A package with aliases has an array of names. */
	return read_user_int(names + 28) ? read_user_word(name) : name;
}

/* The line of an anonymous sub's first statement tells it from the others in its file. */
static __always_inline __u32 perl_first_line(const struct perl_sub *sub, __u64 file)
{
	__u64 own_file = read_user_word(sub->start + PERL_STATEMENT_FILE);

	return (sub->flags & PERL_IS_ANONYMOUS) && read_user_word(own_file) == read_user_word(file)
		       ? read_user_int(sub->start + PERL_STATEMENT_LINE)
		       : 0;
}

/* `value` is the sub, or 0 for code of another form. `file` is what the statement has for it. */
__noinline __u64 perl_code_key(__u32 form, __u64 value, __u64 file)
{
	struct perl_code_reader *reader = perl_code_reader();
	struct perl_glob glob = {};

	if (!reader)
		return OBJECT_UNKNOWN;

	struct perl_sub *sub = &reader->sub;
	__u64 identity = hash_add(hash_add(reader->process, form), file);

	if (value) {
		if (read_user(sub, sizeof(*sub), (void *)read_user_word(value)))
			return OBJECT_UNKNOWN;
		if (sub->flags & PERL_HAS_OWN_NAME)
			glob = (struct perl_glob){ .name = sub->glob, .package = sub->package };
		else
			read_user(&glob, sizeof(glob), (void *)read_user_word(sub->glob));
		if (!glob.name)
			return OBJECT_UNKNOWN;
		identity = hash_add(hash_add(identity, read_user_word(glob.name)), glob.package);
		identity = hash_add(hash_add(identity, sub->start), sub->sequence);
	}
	/* Without threads a file is a glob, whose name is its path after "_<". */
	if (!reader->layout.has_threads)
		identity = hash_add(identity,
				    read_user_word(read_user_word(read_user_word(file) + 32)));

	/* Only a sub has a number that is never used again. */
	__u64 key = value || form == PERL_MAIN ? recall_script_code(identity) : 0;
	__u64 package = key ? 0 : perl_package_name(&reader->layout, glob.package);

	if (key)
		return key;
	begin_script_code(RUNTIME_PERL, form, value ? perl_first_line(sub, file) : 0);
	if (package)
		perl_add_key(SCRIPT_OWNER, package, 0);
	if (value)
		perl_add_key(SCRIPT_NAME, glob.name, 0);
	if (file && reader->layout.has_threads)
		add_script_part(SCRIPT_FILE, file, UNTIL_NUL);
	else if (file)
		perl_add_key(SCRIPT_FILE, read_user_word(read_user_word(file) + 32), 2);
	return announce_script_code(identity);
}
