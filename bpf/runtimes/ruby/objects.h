/* Reads Ruby's strings, symbols and the names of classes. */
#pragma once

#include "bpf/runtimes/ruby/abi.h"
#include "bpf/unwind/script_code.h"

enum ruby_type {
	RUBY_CLASS = 2,
	RUBY_MODULE = 3,
	RUBY_STRING = 5,
	RUBY_ARRAY = 7,
	RUBY_INTERNAL = 0x1a,
};

#define RUBY_TYPE_MASK 0x1f
#define RUBY_STRING_IS_APART 0x2000
#define RUBY_ARRAY_IS_EMBEDDED 0x2000
#define RUBY_SYMBOLS_PER_PAGE 512
#define RUBY_MAX_CLASS_VARIABLES 128
/* The first eight bytes of "__classpath__" and "__attached__". */
#define RUBY_PATH_VARIABLE 0x707373616c635f5fULL
#define RUBY_ATTACHED_VARIABLE 0x6863617474615f5fULL

struct ruby_objects {
	struct ruby_layout layout;
	__u64 symbols, thread;
	__u64 text, text_size; /* of the string that was last opened */
	__u64 wanted_name, variables, cursor, found;
};

PER_CPU(struct ruby_objects, ruby_objects)

static __always_inline __u64 ruby_flags(__u64 object)
{
	return object % 8 ? 0 : read_user_word(object);
}

/* Sets `text` and `text_size`. False if the object is no string. */
__noinline int ruby_open_string(__u64 object)
{
	struct ruby_objects *objects = ruby_objects();
	struct {
		__u64 flags, class, size, data;
	} string = {};

	if (!objects)
		return false;
	read_user(&string, sizeof(string), (void *)object);
	objects->text_size = string.size;
	if (string.flags & RUBY_STRING_IS_APART) {
		objects->text = string.data;
	} else if (objects->layout.release >= 32) {
		objects->text = object + offsetof(typeof(string), data);
	} else {
		objects->text = object + offsetof(typeof(string), size);
		objects->text_size = string.flags >> 14 & 31;
	}
	return !(object % 8) && (string.flags & RUBY_TYPE_MASK) == RUBY_STRING;
}

static __always_inline __u64 ruby_element(__u64 array, __u64 index)
{
	__u64 flags = ruby_flags(array);
	__u64 elements = flags & RUBY_ARRAY_IS_EMBEDDED ? array + 16 : read_user_word(array + 32);

	return (flags & RUBY_TYPE_MASK) == RUBY_ARRAY ? read_user_word(elements + 8 * index) : 0;
}

/* The string of an ID. The table's pages are arrays with a string and a symbol for each. */
static __always_inline __u64 ruby_symbol_string(const struct ruby_objects *objects, __u64 id)
{
	__u64 serial = id > objects->layout.last_operator ? id >> 4 : id;
	__u64 page =
		ruby_element(read_user_word(objects->symbols + 16), serial / RUBY_SYMBOLS_PER_PAGE);

	return ruby_element(page, 2 * (serial % RUBY_SYMBOLS_PER_PAGE));
}

/* Ruby 3.1 has a table of hash, ID and value. In 3.2 each shape names one, and has a parent. */
LOOP_STEP(ruby_next_class_variable)
{
	struct ruby_objects *objects = ruby_objects();
	__u64 entry[4] = {};

	if (!objects)
		return 1;

	bool has_shapes = objects->layout.release == 32;

	read_user(entry, has_shapes ? 32 : 24,
		  (void *)(has_shapes ? objects->found + 32 * objects->cursor
				      : objects->variables + 24ULL * step));
	if (!entry[1] || (has_shapes && !(__u32)entry[2])) {
		objects->found = 0;
		return 1;
	}
	objects->cursor = entry[3] >> 32;
	if (!ruby_open_string(ruby_symbol_string(objects, entry[1])) ||
	    read_user_word(objects->text) != objects->wanted_name)
		return 0;
	objects->found = has_shapes
				 ? read_user_word(objects->variables + 8ULL * (__u32)entry[2] - 8)
				 : entry[2];
	objects->wanted_name = 0;
	return 1;
}

/* The VM has the array of shapes, and then its first, after locks whose sizes differ. */
static __always_inline __u64 ruby_shapes(const struct ruby_objects *objects)
{
	__u64 place = read_user_word(objects->thread + 32) + 376;

	return read_user_word(read_user_word(place) == read_user_word(place + 8) ? place
										 : place + 8);
}

/* A field of a class. Before 3.3 it is an instance variable whose name begins with `name`. */
__noinline __u64 ruby_class_field(__u64 class, __u32 offset, __u64 name)
{
	struct ruby_objects *objects = ruby_objects();
	__u64 count = RUBY_MAX_CLASS_VARIABLES;

	if (!objects || offset)
		return read_user_word(class + offset);
	objects->wanted_name = name;
	if (objects->layout.release == 32) {
		objects->variables = read_user_word(class + 32);
		objects->cursor = ruby_flags(class) >> 32;
		objects->found = ruby_shapes(objects);
	} else {
		__u64 table = read_user_word(read_user_word(class + 24) + 8);

		objects->variables = read_user_word(table + 48);
		count = read_user_word(table + 40);
	}
	LOOP(count < RUBY_MAX_CLASS_VARIABLES ? count : RUBY_MAX_CLASS_VARIABLES,
	     RUBY_MAX_CLASS_VARIABLES, ruby_next_class_variable, NULL);
	return objects->wanted_name ? 0 : objects->found;
}

static __always_inline bool ruby_is_class(__u64 flags)
{
	return (flags & RUBY_TYPE_MASK) == RUBY_CLASS || (flags & RUBY_TYPE_MASK) == RUBY_MODULE;
}

/* Starts the event for a method of `owner`, which may be 0, and adds that class's name. */
static __always_inline void ruby_begin_code(struct ruby_objects *objects, __u64 owner,
					    __u32 first_line)
{
	const struct ruby_layout *layout = &objects->layout;
	__u64 flags = ruby_flags(owner);
	bool is_singleton =
		(flags & RUBY_TYPE_MASK) == RUBY_CLASS && flags >> layout->singleton_bit % 64 & 1;

	begin_script_code(RUNTIME_RUBY, is_singleton ? RUBY_SINGLETON_METHOD : RUBY_INSTANCE_METHOD,
			  first_line);
	if (is_singleton)
		owner = ruby_class_field(owner, layout->class_attached, RUBY_ATTACHED_VARIABLE);
	if (ruby_is_class(ruby_flags(owner)) &&
	    ruby_open_string(ruby_class_field(owner, layout->class_path, RUBY_PATH_VARIABLE)))
		add_script_part(SCRIPT_OWNER, objects->text, objects->text_size);
}
