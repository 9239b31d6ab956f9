/*
 * moved_code SECONDS HOW: puts an anonymous copy in the place of its own code, as programs do
 * that want it on huge pages, and runs there. With a HOW of "altered", one byte differs.
 */
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "burn.h"

int run(char **argv);

#ifndef MAIN_ONLY
static FRAME void inner(double seconds)
{
	BURN(seconds)
}

static int move_own_code(struct dl_phdr_info *file, size_t size, void *is_altered)
{
	for (const ElfW(Phdr) *segment = file->dlpi_phdr;
	     segment < file->dlpi_phdr + file->dlpi_phnum; segment++) {
		size_t start = file->dlpi_addr + segment->p_vaddr, slack = start % getpagesize();
		size_t length = slack + segment->p_memsz;

		if (segment->p_type != PT_LOAD || (size_t)inner - start >= segment->p_memsz)
			continue;

		char *copy = mmap(NULL, length, PROT_READ | PROT_WRITE | PROT_EXEC,
				  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

		memcpy(copy, (void *)(start - slack), length);
		if (is_altered)
			copy[slack] = (char)~copy[slack];
		return mremap(copy, length, length, MREMAP_MAYMOVE | MREMAP_FIXED, start - slack) !=
		       MAP_FAILED;
	}
	return 0;
}

FRAME int run(char **argv)
{
	if (!dl_iterate_phdr(move_own_code, strcmp(argv[2], "altered") ? NULL : argv))
		return 1;
	inner(strtod(argv[1], NULL));
	return 0;
}
#endif

#ifndef LIBRARY
FRAME int main(int argc, char **argv)
{
	return run(argv);
}
#endif
