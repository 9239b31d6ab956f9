/* One function that burns 10 ms. With OPAQUE, only CFI could describe its frame. */
#include "burn.h"

void spin(void);

FRAME void spin(void)
{
#if defined(OPAQUE) && defined(__x86_64__)
	/* The stack pointer moves by an amount that is not in the instructions. */
	__asm__ volatile("sub %0, %%rsp; add %0, %%rsp" : : "r"(16L));
#endif
	BURN(0.01)
}

#ifdef WITH_MAIN
int main(void)
{
	for (int i = 0; i < 30; i++)
		spin();
	return 0;
}
#endif
