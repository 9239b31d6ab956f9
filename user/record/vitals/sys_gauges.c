#include <glob.h>

#include "base/clock.h"
#include "base/text.h"
#include "record/vitals/gauges.h"

#define CPUS "/sys/devices/system/cpu"
#define CONTROLLERS "/sys/devices/system/edac/mc"
#define MICROSECOND 1000
#define KHZ_PER_MHZ 1000

typedef void folder_gauge(struct meter *meter, const char *folder, unsigned long number);

/* The pattern's first [0-9] is where the number of the CPU or controller starts. */
static void for_each_folder(struct meter *meter, const char *pattern, folder_gauge *read)
{
	autofree char *rooted = must_asprintf("%s%s", meter->root, pattern);
	size_t number_at = strlen(meter->root) + strcspn(pattern, "[");
	glob_t found;

	if (glob(rooted, GLOB_BRACE, NULL, &found))
		return;
	for (size_t i = 0; i < found.gl_pathc; i++)
		read(meter, found.gl_pathv[i], strtoul(found.gl_pathv[i] + number_at, NULL, 10));
	globfree(&found);
}

/* This reads scaling_cur_freq, since cpuinfo_cur_freq would interrupt the CPU in question. */
static void read_frequency(struct meter *meter, const char *folder, unsigned long cpu)
{
	autofree char *governor = read_text("%s/scaling_governor", folder);
	autofree char *subject = must_asprintf("%lu", cpu);
	uint64_t khz;

	if (read_uint(folder, "scaling_cur_freq", &khz))
		meter_level(meter, VITAL_FREQUENCY, khz / KHZ_PER_MHZ, "%lu", cpu);
	if (read_uint(folder, "cpuinfo_max_freq", &khz))
		meter_level(meter, VITAL_MAX_FREQUENCY, khz / KHZ_PER_MHZ, "%lu", cpu);
	if (governor)
		vitals_add_text(meter->out, VITAL_GOVERNOR, subject, meter->span, governor);
}

void gauge_frequency(struct meter *meter)
{
	for_each_folder(meter, CPUS "/cpu[0-9]*/cpufreq", read_frequency);
}

static void read_idle_state(struct meter *meter, const char *folder, unsigned long cpu)
{
	autofree char *name = read_text("%s/name", folder);
	uint64_t microseconds;

	if (name && read_uint(folder, "time", &microseconds))
		meter_count(meter, VITAL_IDLE_STATE, microseconds / MICROSECOND * MILLISECOND,
			    "%lu/%s", cpu, name);
}

void gauge_idle_states(struct meter *meter)
{
	for_each_folder(meter, CPUS "/cpu[0-9]*/cpuidle/state*", read_idle_state);
}

static void read_thermal(struct meter *meter, const char *folder, unsigned long cpu)
{
	static const char *const parts[] = { "core", "package" };

	for (size_t i = 0; i < ARRAY_SIZE(parts); i++) {
		autofree char *count_file = must_asprintf("%s_throttle_count", parts[i]);
		autofree char *time_file = must_asprintf("%s_throttle_total_time_ms", parts[i]);
		uint64_t value;

		if (read_uint(folder, count_file, &value))
			meter_count(meter, VITAL_THERMAL_THROTTLES, value, "%lu/%s", cpu, parts[i]);
		if (read_uint(folder, time_file, &value))
			meter_count(meter, VITAL_THERMAL_TIME, value * MILLISECOND, "%lu/%s", cpu,
				    parts[i]);
	}
}

void gauge_thermal(struct meter *meter)
{
	for_each_folder(meter, CPUS "/cpu[0-9]*/thermal_throttle", read_thermal);
}

static void add_errors(struct meter *meter, const char *folder, const char *corrected_file,
		       const char *uncorrected_file, const char *subject)
{
	uint64_t count;

	if (read_uint(folder, corrected_file, &count))
		meter_count(meter, VITAL_EDAC_CORRECTED, count, "%s", subject);
	if (read_uint(folder, uncorrected_file, &count))
		meter_count(meter, VITAL_EDAC_UNCORRECTED, count, "%s", subject);
}

static void read_dimm(struct meter *meter, const char *folder, unsigned long controller)
{
	autofree char *label = read_text("%s/dimm_label", folder);
	autofree char *subject = must_asprintf("mc%lu/%s%s%s", controller, basename(folder),
					       label && *label ? " " : "", label ?: "");

	add_errors(meter, folder, "dimm_ce_count", "dimm_ue_count", subject);
}

/* The errors that the controller could not pin on a module. */
static void read_controller(struct meter *meter, const char *folder, unsigned long controller)
{
	autofree char *subject = must_asprintf("mc%lu/unknown", controller);

	add_errors(meter, folder, "ce_noinfo_count", "ue_noinfo_count", subject);
}

void gauge_edac(struct meter *meter)
{
	for_each_folder(meter, CONTROLLERS "/mc[0-9]*/{dimm,rank}[0-9]*", read_dimm);
	for_each_folder(meter, CONTROLLERS "/mc[0-9]*", read_controller);
}
