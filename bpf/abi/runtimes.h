/*
 * The table of runtimes. A runtime called NAME has its BPF program in bpf/runtimes/NAME/unwinder.h,
 * and a `struct runtime NAME_runtime` in user/record/runtimes/NAME. docs/development.md shows both.
 */
#pragma once

#include <linux/types.h>

/*
 * A row also has the module of the runtime's frames, and whether those read `function (file:line)`.
 * Cached indexes hold a runtime's number, so raise INDEX_VERSION when this table changes.
 */
#define FOR_EACH_RUNTIME(ROW)                  \
	ROW(PYTHON, python, "[python]", true)  \
	ROW(HOTSPOT, hotspot, "[java]", false) \
	ROW(V8, v8, "[javascript]", true)      \
	ROW(RUBY, ruby, "[ruby]", true)        \
	ROW(PHP, php, "[php]", true)           \
	ROW(PERL, perl, "[perl]", true)        \
	ROW(LUAJIT, luajit, "[lua]", true)     \
	ROW(DOTNET, dotnet, "[dotnet]", false) \
	ROW(PERF_MAP, perf_map, "[jit]", false)

#define RUNTIME_NUMBER(NAME, ...) RUNTIME_##NAME,

enum runtime_id {
	RUNTIME_NATIVE,
	FOR_EACH_RUNTIME(RUNTIME_NUMBER) RUNTIME_COUNT,
};

/* What a file is to its runtime. This decides what the native unwinder does on reaching it. */
enum file_role {
	ROLE_NONE,
	/* The runtime's program lists the interpreted frames, which go between the native ones. */
	ROLE_INTERPRETER,
	/* It runs coroutines in turn on one stack, so a coroutine's stack ends in this file. */
	ROLE_SWITCHES_STACKS,
};

#define MAX_RUNTIME_SEGMENTS 4
#define RUNTIME_DATA_SIZE 40

/* The code segments of one file need not lie as far apart in memory as in the file. */
struct runtime_segment {
	__u64 start;	    /* in the file */
	__s64 state_offset; /* from where the file would start to the runtime's global state */
};

/* What the recorder tells a runtime's program about one of its files. */
struct runtime_info {
	struct runtime_segment segments[MAX_RUNTIME_SEGMENTS]; /* in order */
	__u64 data[RUNTIME_DATA_SIZE / sizeof(__u64)];	       /* as the runtime's abi.h says */
};
