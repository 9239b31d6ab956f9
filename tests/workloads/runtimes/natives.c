/*
 * A library for Cases.java and an add-on for cases.js. It declares the little that it uses of JNI
 * and Node-API, so that one build serves every release, with no headers.
 */
#include <fcntl.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <unistd.h>

#include "../burn.h"

#define WEAK __attribute__((weak))
#define VANDALIZED_WORDS 256

/* The numbers of two functions in JNI's table. */
enum {
	GET_STATIC_METHOD_ID = 113,
	CALL_STATIC_INT_METHOD = 129
};

typedef void *handle;
typedef handle callback(handle env, handle info);

int Java_Cases_callBack(handle **env, handle class, int seed);
int Java_Cases_spinNatively(handle **env, handle class, int seed);
void Java_Cases_vandalize(handle **env, handle class, double seconds);
handle napi_register_module_v1(handle env, handle exports);

WEAK int napi_get_cb_info(handle env, handle info, size_t *count, handle *arguments, handle *self,
			  void **data);
WEAK int napi_call_function(handle env, handle self, handle function, size_t count,
			    const handle *arguments, handle *result);
WEAK int napi_create_function(handle env, const char *name, size_t length, callback *function,
			      void *data, handle *result);
WEAK int napi_set_named_property(handle env, handle object, const char *name, handle value);
WEAK int napi_get_value_double(handle env, handle value, double *result);

static FRAME void spin_natively(double seconds)
{
	BURN(seconds)
}

static void stop_thread(int number)
{
	for (;;)
		pause();
}

/*
 * Keeps overwriting the callers' frames, and what they point to, with noise and with each other.
 * Nothing can return through them afterwards.
 */
static FRAME _Noreturn void vandalize(double seconds)
{
	uint64_t *frames = (uint64_t *)__builtin_frame_address(0) + 16, noise = 1;
	uint64_t original[VANDALIZED_WORDS];
	int memory = open("/proc/self/mem", O_RDWR);

	signal(SIGSEGV, stop_thread);
	signal(SIGILL, stop_thread);
	signal(SIGTRAP, stop_thread);
	for (int i = 0; i < VANDALIZED_WORDS; i++)
		original[i] = frames[i];
	for (int round = 0; round < seconds * 500; round++) {
		uint64_t target = 0, saved = 0, word;

		noise = noise * 6364136223846793005 + 1442695040888963407;
		word = noise >> 8 & 3 ? original[(noise >> 16) % VANDALIZED_WORDS] : noise;
		target = (uintptr_t)&frames[(noise >> 32) % VANDALIZED_WORDS];
		for (uint64_t hops = noise >> 62, path = noise >> 40; hops--; path >>= 4)
			if (pread(memory, &saved, 8, (off_t)target) == 8 && saved >> 32)
				target = (saved & ~7ULL) + 8 * (path & 15);

		uint64_t own = (uintptr_t)&word;
		int is_safe = (target < own - 65536 || target >= (uintptr_t)frames) &&
			      pread(memory, &saved, 8, (off_t)target) == 8;

		if (is_safe && pwrite(memory, &word, 8, (off_t)target) != 8)
			continue;
		for (volatile int i = 0; i < 1000000; i++) {
		}
		if (is_safe && pwrite(memory, &saved, 8, (off_t)target) != 8)
			break;
	}
	_exit(0);
}

int Java_Cases_callBack(handle **env, handle class, int seed)
{
	handle (*find)(handle **, handle, const char *, const char *) =
		(*env)[GET_STATIC_METHOD_ID];
	int (*call)(handle **, handle, handle, ...) = (*env)[CALL_STATIC_INT_METHOD];

	return call(env, class, find(env, class, "outer", "(I)I"), seed) + 1;
}

int Java_Cases_spinNatively(handle **env, handle class, int seed)
{
	spin_natively(0.0005);
	return seed + 1;
}

void Java_Cases_vandalize(handle **env, handle class, double seconds)
{
	vandalize(seconds);
}

static handle first_argument(handle env, handle info)
{
	handle argument = NULL;

	napi_get_cb_info(env, info, &(size_t){ 1 }, &argument, NULL, NULL);
	return argument;
}

static handle addon_call_back(handle env, handle info)
{
	handle function = first_argument(env, info), result = NULL;

	napi_call_function(env, function, function, 0, NULL, &result);
	spin_natively(0.0005);
	return result;
}

static handle addon_vandalize(handle env, handle info)
{
	double seconds = 0;

	napi_get_value_double(env, first_argument(env, info), &seconds);
	vandalize(seconds);
}

handle napi_register_module_v1(handle env, handle exports)
{
	handle function = NULL;

	napi_create_function(env, NULL, 0, addon_call_back, NULL, &function);
	napi_set_named_property(env, exports, "callBack", function);
	napi_create_function(env, NULL, 0, addon_vandalize, NULL, &function);
	napi_set_named_property(env, exports, "vandalize", function);
	return exports;
}
