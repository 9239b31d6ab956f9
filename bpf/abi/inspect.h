/* What the recorder shares with bpf/programs/inspect.bpf.c. */
#pragma once

/* The most bytes of the kernel's code that one run copies. */
#define MAX_INSPECTED_CODE 4096
