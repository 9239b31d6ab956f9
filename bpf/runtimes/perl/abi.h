/* The types that Perl's BPF program and the recorder both use. */
#pragma once

#include "bpf/abi/script_code.h"

/* The runtime's state is PL_curinterp, or in a build without threads, PL_curstackinfo. */
struct perl_layout {
	__s64 current_statement; /* without threads, from the state to PL_curcop */
	__u8 has_threads;
	__u8 has_names_in_body; /* from 5.36 a package's name is in the body of its hash */
};

_Static_assert(sizeof(struct perl_layout) <= RUNTIME_DATA_SIZE, "it is the runtime's data");

/* A name is sent with its NUL and its flags, which say whether it is UTF-8 or Latin-1. */
#define PERL_KEY_TRAILER 2

enum perl_form {
	PERL_SUB,
	PERL_MAIN,
	PERL_FILE,
	PERL_SORT_BLOCK,
	PERL_FORM_COUNT,
};
