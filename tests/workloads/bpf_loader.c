/* bpf_loader SECONDS: loads a BPF program, runs it for a while, unloads it, and starts over. */
#include <bpf/bpf.h>
#include <stdlib.h>
#include <unistd.h>

#include "burn.h"

#define LENGTH 4000

int main(int argc, char **argv)
{
	static struct bpf_insn code[LENGTH];
	char packet[64] = "";

	code[0] = (struct bpf_insn){ .code = BPF_ALU64 | BPF_MOV | BPF_K, .imm = 3 };
	for (int i = 1; i < LENGTH - 1; i++)
		code[i] = (struct bpf_insn){ .code = BPF_ALU64 | BPF_MUL | BPF_X };
	code[LENGTH - 1].code = BPF_JMP | BPF_EXIT;

	FOR_CPU_TIME(strtod(argv[1], NULL)) {
		struct bpf_test_run_opts run = { sizeof(run), .data_in = packet,
						 .data_size_in = sizeof(packet), .repeat = 5000 };
		int program = bpf_prog_load(BPF_PROG_TYPE_SOCKET_FILTER, "late_comer", "GPL", code,
					    LENGTH, NULL);

		if (program < 0 || bpf_prog_test_run_opts(program, &run))
			return 1;
		close(program);
	}
	return 0;
}
