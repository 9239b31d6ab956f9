/* Holds a pod's namespaces, and does nothing else. */
#include <unistd.h>

int main(void)
{
	return pause();
}
