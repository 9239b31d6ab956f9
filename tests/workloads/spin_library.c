/* One function that burns 10 ms, and has a frame that only CFI can describe. */
#include "burn.h"

void spin(void);

FRAME void spin(void)
{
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
