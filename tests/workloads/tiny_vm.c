/* tiny_vm SECONDS: a KVM guest of one real-mode instruction, which jumps to itself. */
#include <err.h>
#include <fcntl.h>
#include <linux/kvm.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "burn.h"

#define RESET_PAGE 0xfffff000
#define RESET_OFFSET 0xff0

static int must(int result, const char *step)
{
	if (result < 0)
		err(1, "%s", step);
	return result;
}

static FRAME void run_vcpu(int vcpu)
{
	ioctl(vcpu, KVM_RUN, 0);
	err(1, "the guest stopped");
}

static void leave(int signal_number)
{
	_exit(signal_number != SIGALRM);
}

int main(int argc, char **argv)
{
	unsigned char *page =
		mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct kvm_userspace_memory_region memory = { .guest_phys_addr = RESET_PAGE,
						      .memory_size = 4096,
						      .userspace_addr = (unsigned long)page };
	int vm = must(ioctl(must(open("/dev/kvm", O_RDWR), "/dev/kvm"), KVM_CREATE_VM, 0), "VM");

	page[RESET_OFFSET] = 0xeb;
	page[RESET_OFFSET + 1] = 0xfe;
	must(ioctl(vm, KVM_SET_USER_MEMORY_REGION, &memory), "memory");
	signal(SIGALRM, leave);
	alarm(argc > 1 ? (unsigned)strtol(argv[1], NULL, 10) : 1);
	run_vcpu(must(ioctl(vm, KVM_CREATE_VCPU, 0), "vCPU"));
}
