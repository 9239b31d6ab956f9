/*
 * The service of docs/tutorial.md. For 20 seconds it sells things and makes thumbnails. In the
 * middle a flood of uploads arrives, and it logs an alert.
 */
#include <err.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

#define IMAGE_BYTES (1 << 20)
#define ROW_BYTES 4096
#define NOT_INLINED __attribute__((noinline))

static atomic_bool is_flooded;
static volatile unsigned long takings;

static NOT_INLINED void price_cart(void)
{
	for (unsigned long item = 1; item < 500000; item++)
		takings += takings % item;
}

static void *checkout(void *unused)
{
	prctl(PR_SET_NAME, "checkout");
	for (;;) {
		price_cart();
		usleep(15000);
	}
}

/* This is the fault that the tutorial finds: each image gets new memory from the kernel. */
static NOT_INLINED void resize_image(void)
{
	char *pixels =
		mmap(NULL, IMAGE_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (pixels == MAP_FAILED)
		err(1, "mmap");
	/* Huge pages would make it another incident on hosts that always use them. */
	madvise(pixels, IMAGE_BYTES, MADV_NOHUGEPAGE);
	for (size_t at = 0; at < IMAGE_BYTES; at += ROW_BYTES)
		pixels[at] = 1;
	munmap(pixels, IMAGE_BYTES);
}

static void *thumbnails(void *unused)
{
	prctl(PR_SET_NAME, "thumbnails");
	for (;;) {
		resize_image();
		if (!is_flooded)
			usleep(100000);
	}
}

static void log_alert(void)
{
	time_t now = time(NULL);
	char stamp[32];

	strftime(stamp, sizeof(stamp), "%b %e %T", localtime(&now));
	printf("%s shop: ALERT uploads are slow\n", stamp);
}

int main(void)
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, checkout, NULL) ||
	    pthread_create(&thread, NULL, thumbnails, NULL))
		errx(1, "cannot start a thread");
	sleep(8);
	is_flooded = 1;
	log_alert();
	sleep(6);
	is_flooded = 0;
	sleep(6);
	return 0;
}
