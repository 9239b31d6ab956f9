/*
 * ping_pong ROUNDS: two processes hand a byte to and fro. On one CPU, a round is two
 * context switches. Prints the nanoseconds that one took in the fastest batch, since
 * a noisy machine only ever adds time.
 */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "burn.h"

#define BATCH 250

static FRAME void answer(int from, int to, long rounds)
{
	char byte;

	while (rounds-- && read(from, &byte, 1) == 1 && write(to, &byte, 1) == 1) {
	}
}

int main(int argc, char **argv)
{
	long rounds = argc > 1 ? strtol(argv[1], NULL, 10) : 1;
	double fastest = 1;
	int there[2], back[2];

	if (pipe(there) || pipe(back) || write(there[1], "", 1) != 1)
		return 1;
	if (!fork()) {
		answer(there[0], back[1], rounds);
		return 0;
	}
	for (; rounds >= BATCH; rounds -= BATCH) {
		double start = seconds_on(CLOCK_MONOTONIC);

		answer(back[0], there[1], BATCH);

		double took = seconds_on(CLOCK_MONOTONIC) - start;

		fastest = took < fastest ? took : fastest;
	}
	answer(back[0], there[1], rounds);
	printf("%.0f\n", fastest * 1e9 / 2 / BATCH);
	return 0;
}
