#include "view/flame/style.h"

#include <math.h>
#include <xxhash.h>

/* People who are colour-blind can tell blue from the other two. */
#define RED 5
#define ORANGE 26
#define BLUE 212

#define STALLED_IPC 0.25
#define IPC_DOUBLINGS 4

struct colour kind_colour(enum frame_kind kind)
{
	static const struct colour colours[FRAME_KIND_COUNT] = {
		[FRAME_USER] = { 26, 90, 66 },	   [FRAME_KERNEL] = { 205, 70, 68 },
		[FRAME_INLINED] = { 46, 85, 72 },  [FRAME_JIT] = { 120, 45, 64 },
		[FRAME_INCOMPLETE] = { 0, 0, 62 }, [FRAME_THREAD] = { 30, 12, 82 },
		[FRAME_GUEST] = { 275, 55, 74 },   [FRAME_BLOCKED] = { 348, 75, 72 },
		[FRAME_IDLE] = { 170, 18, 78 },
	};

	return colours[kind];
}

struct colour function_colour(enum frame_kind kind, const char *name)
{
	uint64_t shade = XXH3_64bits(name, strlen(name));
	struct colour colour = kind_colour(kind);

	colour.hue += (int)(shade % 17) - 8;
	colour.lightness += (int)((shade >> 8) % 11) - 5;
	return colour;
}

struct colour ipc_colour(double ipc)
{
	double place = fmin(fmax(log2(ipc / STALLED_IPC) / IPC_DOUBLINGS, 0), 1);

	if (isnan(ipc))
		return (struct colour){ 0, 0, 70 };
	return (struct colour){ place < 0.5 ? RED : BLUE, 85, 92 - (int)(66 * fabs(place - 0.5)) };
}

struct colour wall_colour(uint64_t total, struct waited waited)
{
	uint64_t running = total - waited.blocked - waited.idle;
	uint64_t most = MAX(running, MAX(waited.blocked, waited.idle));
	int paler = (int)(30 * (1 - share_of(most, total)));

	if (most == waited.blocked)
		return (struct colour){ BLUE, 80, 64 + paler };
	return most == running ? (struct colour){ ORANGE, 90, 62 + paler }
			       : (struct colour){ 0, 0, 76 + paler / 2 };
}

struct colour change_colour(double ratio)
{
	if (ratio == 1)
		return (struct colour){ 0, 0, 88 };
	return (struct colour){ ratio > 1 ? RED : BLUE, 85,
				86 - (int)(26 * fmin(fabs(log2(ratio)), 1)) };
}
