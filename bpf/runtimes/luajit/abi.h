/* The types that LuaJIT's BPF program and the recorder both use. */
#pragma once

#include "bpf/abi/script_code.h"

/* A function's form is the number of bytes in each entry of its table of lines. */
#define LUAJIT_LINE_SIZE(line_count) ((line_count) < 256 ? 1 : (line_count) < 65536 ? 2 : 4)

/* The size of the interpreter's native frame, with the return address. */
#define LUAJIT_X86_FRAME_SIZE 80
#define LUAJIT_ARM64_FRAME_SIZE 208
