/* The types that .NET's BPF program and the recorder both use. */
#pragma once

#include "bpf/abi/places.h"
#include "bpf/abi/script_code.h"

#define DOTNET_MAX_IMAGE_STEPS 4

/* What differs between releases. */
struct dotnet_process {
	__u64 range_map;
	/* The offsets of the pointers that lead from a module to its file's image, then zeroes. */
	__u32 image_steps[DOTNET_MAX_IMAGE_STEPS];
	__u32 dynamic_name;
	__u32 is_release_8;
};

_Static_assert(sizeof(struct dotnet_process) <= PROCESS_DATA_WORDS * sizeof(__u64),
	       "it is the process's data");

/* The offsets that are the same in all releases. The recorder checks them where it can. */
enum dotnet_offset {
	DOTNET_FRAGMENT_SECTION = 24,
	DOTNET_SECTION_FLAGS = 16,
	DOTNET_SECTION_HEAP = 40,
	DOTNET_HEAP_BASE = 32,
	DOTNET_HEAP_MAP = 40,
	DOTNET_HEADER_METHOD = 24,
	DOTNET_HEADER_FUNCTION_COUNT = 32,
	DOTNET_HEADER_FUNCTIONS = 36,
	DOTNET_METHOD_CHUNK_INDEX = 2,
	DOTNET_METHOD_FLAGS = 6,
	DOTNET_CHUNK_TOKEN_RANGE = 18,
	DOTNET_CHUNK_SIZE = 24,
	DOTNET_TYPE_FLAGS = 8,
	DOTNET_TYPE_MODULE = 24,
};

/* A method, by its row and its type's row in the metadata of an image. */
struct dotnet_question {
	__u64 image;
	__u64 stamp; /* the image's time stamp, which tells it from a later one at that address */
	__u64 method, type;
};

_Static_assert(sizeof(struct dotnet_question) <= QUESTION_WORDS * sizeof(__u64),
	       "it is a question");

#define DOTNET_TYPE_IS_UNKNOWN 0

/* Code that is in no image is sent as a script's is. */
enum dotnet_form {
	DOTNET_DYNAMIC_METHOD,
	DOTNET_GENERATED_CODE,
	DOTNET_STUB,
};
