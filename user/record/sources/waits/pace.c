#include "record/sources/waits/pace.h"

#include <math.h>

#define SHORTEST_GAP (SECOND / 49)
/* A gap makes up for only this part of what is owed, so that one costly moment leaves no hole. */
#define SMOOTHING 4

int64_t pace_next_gap(struct pace *pace, double chance)
{
	double gap = fmax((double)pace->owed_ns / SMOOTHING / pace->share, SHORTEST_GAP);

	gap = fmin(gap, HOUR) * (0.5 + chance);
	pace->owed_ns = MAX(pace->owed_ns - (int64_t)(gap * pace->share), 0);
	return (int64_t)gap;
}
