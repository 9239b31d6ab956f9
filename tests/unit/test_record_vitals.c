/* The trees are laid out as the kernel's Documentation/ABI and admin guide describe them. */
#include "fake_root.h"

#include "base/clock.h"
#include "record/perf/pmu.h"
#include "record/vitals/cgroup_files.h"
#include "record/vitals/gauges.h"

#define CPU "/sys/devices/system/cpu/cpu"
#define MC "/sys/devices/system/edac/mc/mc"
#define ABSENT UINT64_MAX

static struct vitals vitals;
static struct meter meter;

static void read_first(gauge *read)
{
	meter_free(&meter);
	vitals_free(&vitals);
	vitals = (struct vitals){};
	meter = (struct meter){ root, &vitals };
	meter_read(&meter, read, (struct time_span){ SECOND, SECOND });
}

static void read_again(gauge *read)
{
	int64_t last = meter.span.end;

	vitals.points.len = 0;
	meter_read(&meter, read, (struct time_span){ last, last + SECOND });
}

static uint64_t value_of(const char *name, const char *subject)
{
	vec_each(point, &vitals.points) {
		const struct series *series = vitals_series(&vitals, point->series);

		if (streq(vitals_string(&vitals, series->name), name) &&
		    streq(vitals_string(&vitals, series->subject), subject))
			return point->value;
	}
	return ABSENT;
}

TEST(a_host_without_the_files_gives_no_points)
{
	gauge *all[] = { gauge_cpu_time,  gauge_load,	     gauge_machine_checks, gauge_memory,
			 gauge_frequency, gauge_idle_states, gauge_thermal,	   gauge_edac };

	for (size_t i = 0; i < ARRAY_SIZE(all); i++) {
		read_first(all[i]);
		read_again(all[i]);
		assert_int_equal(vitals.points.len, 0);
	}
}

TEST(guest_time_is_not_user_time_and_a_dip_is_not_counted_twice)
{
	uint64_t tick = SECOND / sysconf(_SC_CLK_TCK);

	put("/proc/stat", "cpu  9 9 9 9 9 9 9 9 9 9\ncpu2 100 0 0 0 50 0 0 0 40 0\nintr 5\n");
	read_first(gauge_cpu_time);
	put("/proc/stat", "cpu2 160 9 3 4 45 6 7 8 90 2\n");
	read_again(gauge_cpu_time);
	assert_int_equal(value_of("cpu.usr", "2"), 10 * tick);
	assert_int_equal(value_of("cpu.nice", "2"), 7 * tick);
	assert_int_equal(value_of("cpu.guest", "2"), 52 * tick);
	assert_int_equal(value_of("cpu.steal", "2"), 8 * tick);
	assert_int_equal(value_of("cpu.iowait", "2"), 0);
	put("/proc/stat", "cpu2 160 9 3 4 51 6 7 8 90 2\n");
	read_again(gauge_cpu_time);
	assert_int_equal(value_of("cpu.iowait", "2"), tick);
}

TEST(load_and_pressure)
{
	put("/proc/loadavg", "1.29 0.50 12.07 4/612 9001\n");
	put("/proc/pressure/memory", "some avg10=0.00 avg60=0.00 avg300=0.00 total=100\n"
				     "full avg10=0.00 avg60=0.00 avg300=0.00 total=10\n");
	read_first(gauge_load);
	put("/proc/pressure/memory", "some avg10=1.00 avg60=0.00 avg300=0.00 total=5100\n"
				     "full avg10=0.00 avg60=0.00 avg300=0.00 total=2010\n");
	read_again(gauge_load);
	assert_int_equal(value_of("load.average", "1m"), 129);
	assert_int_equal(value_of("load.average", "15m"), 1207);
	assert_int_equal(value_of("load.runnable", ""), 3);
	assert_int_equal(value_of("pressure", "memory/some"), 5 * MILLISECOND);
	assert_int_equal(value_of("pressure", "memory/full"), 2 * MILLISECOND);
}

TEST(frequency_is_read_through_the_link_to_its_policy)
{
	autofree char *link = must_asprintf("%s" CPU "12/cpufreq", root);

	put(CPU "freq/policy8/scaling_cur_freq", "1199987\n");
	put(CPU "freq/policy8/cpuinfo_max_freq", "3500000\n");
	put(CPU "freq/policy8/scaling_governor", "powersave\n");
	put(CPU "12/online", "1\n");
	put(CPU "13/cpufreq/scaling_cur_freq", "<unknown>\n");
	assert_int_equal(symlink("../cpufreq/policy8", link), 0);
	read_first(gauge_frequency);
	read_again(gauge_frequency);
	assert_int_equal(value_of("frequency.current", "12"), 1199);
	assert_int_equal(value_of("frequency.maximum", "12"), 3500);
	assert_string_equal(vitals_string(&vitals, value_of("frequency.governor", "12")),
			    "powersave");
	assert_int_equal(value_of("frequency.current", "13"), ABSENT);
}

TEST(idle_states_and_thermal_throttling)
{
	put(CPU "1/cpuidle/state2/name", "C6\n");
	put(CPU "1/cpuidle/state2/time", "7000000\n");
	read_first(gauge_idle_states);
	put(CPU "1/cpuidle/state2/time", "7250000\n");
	read_again(gauge_idle_states);
	assert_int_equal(value_of("idle.state", "1/C6"), 250 * MILLISECOND);

	put(CPU "1/thermal_throttle/core_throttle_count", "4\n");
	put(CPU "1/thermal_throttle/package_throttle_count", "10\n");
	put(CPU "1/thermal_throttle/package_throttle_total_time_ms", "900\n");
	read_first(gauge_thermal);
	put(CPU "1/thermal_throttle/package_throttle_count", "13\n");
	put(CPU "1/thermal_throttle/package_throttle_total_time_ms", "1020\n");
	read_again(gauge_thermal);
	assert_int_equal(value_of("thermal.throttles", "1/core"), 0);
	assert_int_equal(value_of("thermal.throttles", "1/package"), 3);
	assert_int_equal(value_of("thermal.time", "1/package"), 120 * MILLISECOND);
}

TEST(memory_errors_are_by_module_and_a_reset_is_no_error)
{
	put(MC "1/dimm3/dimm_label", "CPU_SrcID#1_Ha#0_Chan#1_DIMM#0\n");
	put(MC "1/dimm3/dimm_ce_count", "40\n");
	put(MC "1/dimm3/dimm_ue_count", "0\n");
	put(MC "1/ce_noinfo_count", "1\n");
	put(MC "0/rank0/dimm_ce_count", "9\n");
	read_first(gauge_edac);
	put(MC "1/dimm3/dimm_ce_count", "47\n");
	put(MC "1/dimm3/dimm_ue_count", "1\n");
	put(MC "1/ce_noinfo_count", "3\n");
	put(MC "0/rank0/dimm_ce_count", "0\n");
	read_again(gauge_edac);
	assert_int_equal(value_of("edac.corrected", "mc1/dimm3 CPU_SrcID#1_Ha#0_Chan#1_DIMM#0"), 7);
	assert_int_equal(value_of("edac.uncorrected", "mc1/dimm3 CPU_SrcID#1_Ha#0_Chan#1_DIMM#0"),
			 1);
	assert_int_equal(value_of("edac.corrected", "mc1/unknown"), 2);
	assert_int_equal(value_of("edac.corrected", "mc0/rank0"), ABSENT);
	put(MC "0/rank0/dimm_ce_count", "2\n");
	read_again(gauge_edac);
	assert_int_equal(value_of("edac.corrected", "mc0/rank0"), 2);
}

TEST(machine_checks_follow_the_columns_of_the_online_cpus)
{
	put("/proc/interrupts", "      CPU0  CPU2\n MCE:  0  0  Machine check exceptions\n"
				" THR:  1  5  Threshold APIC interrupts\n");
	read_first(gauge_machine_checks);
	put("/proc/interrupts", "      CPU0  CPU2\n MCE:  1  0  Machine check exceptions\n"
				" THR:  1  905  Threshold APIC interrupts\n");
	read_again(gauge_machine_checks);
	assert_int_equal(value_of("machine_checks", "0/exceptions"), 1);
	assert_int_equal(value_of("machine_checks", "2/corrected"), 900);
	assert_int_equal(value_of("machine_checks", "1/corrected"), ABSENT);
}

TEST(free_memory_is_summed_over_a_nodes_zones)
{
	uint64_t page = getpagesize();

	put("/proc/buddyinfo", "Node 0, zone    DMA32  1 0 0 0 1 0 0 0 0 0 0 \n"
			       "Node 0, zone   Normal  0 1 0 0 0 0 0 0 0 0 1 \n"
			       "Node 2, zone   Normal  5 0 0 0 0 0 0 0 0 0 0 \n");
	put("/proc/vmstat", "compact_stall 2\nthp_fault_fallback_charge 7\nthp_fault_fallback 1\n");
	read_first(gauge_memory);
	put("/proc/vmstat", "compact_stall 9\nthp_fault_fallback_charge 7\nthp_fault_fallback 4\n");
	read_again(gauge_memory);
	assert_int_equal(value_of("memory.free", "node0"), (1 + 16 + 2 + 1024) * page);
	assert_int_equal(value_of("memory.free_order4", "node0"), (16 + 1024) * page);
	assert_int_equal(value_of("memory.free_order9", "node0"), 1024 * page);
	assert_int_equal(value_of("memory.free_order9", "node2"), 0);
	assert_int_equal(value_of("memory.free", "node1"), ABSENT);
	assert_int_equal(value_of("memory.compaction", "compact_stall"), 7);
	assert_int_equal(value_of("memory.huge_pages", "thp_fault_fallback"), 3);
}

static void expect_limited_cgroup(const char *path, bool is_v1)
{
	struct cgroup_controller one = { .is_v1 = is_v1 };
	struct cgroup_counts counts;

	memcpy(one.mount, root, sizeof(root));

	struct cgroup_controllers all = { one, one, one };
	struct cgroup_levels levels = cgroup_read_levels(&all, path);

	assert_true(cgroup_read_counts(&all, path, &counts));
	assert_int_equal(counts.usage_ns, 5000);
	assert_int_equal(counts.periods, 10);
	assert_int_equal(counts.throttled_periods, 4);
	assert_int_equal(counts.throttled_ns, 7000);
	assert_int_equal(levels.limit, 250);
	assert_int_equal(levels.working_set, 700);
	assert_int_equal(cgroup_read_levels(&all, "/free").limit, 0);
	assert_false(cgroup_read_counts(&all, "/gone", &counts));
}

TEST(both_cgroup_versions_give_the_same_figures)
{
	put("/1/cpuacct.usage", "5000\n");
	put("/1/cpu.stat", "nr_periods 10\nnr_throttled 4\nthrottled_time 7000\n");
	put("/1/cpu.cfs_quota_us", "12500\n");
	put("/1/cpu.cfs_period_us", "50000\n");
	put("/1/memory.usage_in_bytes", "1000\n");
	put("/1/memory.stat", "inactive_file 1\ntotal_inactive_file 300\n");
	put("/free/cpu.cfs_quota_us", "-1\n");
	put("/free/cpu.cfs_period_us", "100000\n");
	expect_limited_cgroup("/1", true);

	put("/2/cpu.stat", "usage_usec 5\nnr_periods 10\nnr_throttled 4\nthrottled_usec 7\n");
	put("/2/cpu.max", "25000 100000\n");
	put("/2/memory.current", "1000\n");
	put("/2/memory.stat", "active_file 1\ninactive_file 300\n");
	put("/free/cpu.max", "max 100000\n");
	expect_limited_cgroup("/2", false);
}

TEST(requests_come_back_from_what_the_kubelet_made_of_them)
{
	static const uint64_t requests[] = { 50, 100, 200, 250, 500, 750, 1000, 1500, 4000 };

	for (size_t i = 0; i < ARRAY_SIZE(requests); i++) {
		uint64_t shares = requests[i] * 1024 / 1000;

		assert_int_equal(request_of_shares(shares), requests[i]);
		assert_int_equal(request_of_weight(1 + (shares - 2) * 9999 / 262142), requests[i]);
	}
	assert_int_equal(request_of_shares(2), 0);
}

TEST(each_cpu_of_a_hybrid_has_its_own_kind_of_pmu)
{
	put("/sys/bus/event_source/devices/cpu_core/type", "4\n");
	put("/sys/bus/event_source/devices/cpu_core/cpus", "0-1\n");
	put("/sys/bus/event_source/devices/software/type", "1\n");

	autovec u32_vec uniform = pmu_core_types(root);

	assert_int_equal(uniform.len, 0);
	put("/sys/bus/event_source/devices/cpu_atom/type", "10\n");
	put("/sys/bus/event_source/devices/cpu_atom/cpus", "2,3\n");

	autovec u32_vec hybrid = pmu_core_types(root);

	assert_int_equal(hybrid.len, 4);
	assert_memory_equal(hybrid.at, ((uint32_t[]){ 4, 4, 10, 10 }), 4 * sizeof(uint32_t));
}

RUN(IN_FAKE_ROOT(a_host_without_the_files_gives_no_points),
    IN_FAKE_ROOT(guest_time_is_not_user_time_and_a_dip_is_not_counted_twice),
    IN_FAKE_ROOT(load_and_pressure), IN_FAKE_ROOT(frequency_is_read_through_the_link_to_its_policy),
    IN_FAKE_ROOT(idle_states_and_thermal_throttling),
    IN_FAKE_ROOT(memory_errors_are_by_module_and_a_reset_is_no_error),
    IN_FAKE_ROOT(machine_checks_follow_the_columns_of_the_online_cpus),
    IN_FAKE_ROOT(free_memory_is_summed_over_a_nodes_zones),
    IN_FAKE_ROOT(both_cgroup_versions_give_the_same_figures),
    CASE(requests_come_back_from_what_the_kubelet_made_of_them),
    IN_FAKE_ROOT(each_cpu_of_a_hybrid_has_its_own_kind_of_pmu))
