/* mappings COUNT SECONDS: spins with that many mappings, while another thread changes them. */
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "burn.h"

static void *map_page(int protection)
{
	return mmap(NULL, getpagesize(), protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

static void *churn(void *unused)
{
	for (;; usleep(200))
		munmap(map_page(PROT_WRITE), getpagesize());
	return NULL;
}

static FRAME void among_mappings(double seconds)
{
	BURN(seconds)
}

FRAME int main(int argc, char **argv)
{
	pthread_t thread;

	/* Neighbours with the same rights would merge. */
	for (long left = strtol(argv[1], NULL, 10); left; left--)
		if (map_page(left % 2 ? PROT_READ : PROT_READ | PROT_EXEC) == MAP_FAILED)
			return 1;
	pthread_create(&thread, NULL, churn, NULL);
	among_mappings(strtod(argv[2], NULL));
	return 0;
}
