#include "cli/reading.h"

#include <errno.h>

#include "base/log.h"
#include "base/text.h"
#include "view/core/caveats.h"

#define PRIVATE_MODE 0600

static const char *flag_weight(const char *value, void *target)
{
	return flag_text(!strcasecmp(value, WEIGHT_CPU)	      ? WEIGHT_CPU
			 : !strcasecmp(value, WEIGHT_SAMPLES) ? WEIGHT_SAMPLES
							      : value,
			 target);
}

void reading_add_flags(struct reading *reading, struct usage *usage)
{
	*reading = (struct reading){
		.flags = { { "weight", 0, "WHAT", flag_weight, &reading->weight,
			     "cpu, samples, or a recorded counter (default: the event's own)" } }
	};
	usage_add_group(usage, "Weight", reading->flags);
	selection_flags_add(&reading->given, usage);
}

char **reading_parse(struct reading *reading, struct usage *usage, int argc, char **argv)
{
	reading_add_flags(reading, usage);

	char **operands = flags_parse(usage, argc, argv);

	selection_flags_resolve(&reading->given, usage);
	return operands;
}

void reading_show_progress(size_t done, size_t total)
{
	static int64_t next;
	int64_t now = monotonic_now();

	if (next && now >= next)
		log_progress("flamelog: reading file %zu of %zu", done, total);
	if (now >= next)
		next = now + (next ? 100 * MILLISECOND : SECOND);
}

static char *source_text(const struct selection *selection)
{
	struct buf text = {};

	buf_add_text(&text, selection->clickhouse.url ?: "");
	vec_each(dir, &selection->dirs)
		buf_printf(&text, "%s%s", text.len ? ", " : "", *dir);
	return text.at;
}

static char *list_text(const struct dict *names)
{
	struct buf text = {};

	for (uint32_t i = 0; i < dict_count(names); i++)
		buf_printf(&text, "%s%s", i ? ", " : "", (const char *)dict_key(names, i));
	return text.at;
}

void reading_announce(const struct selection *selection, const struct coverage *coverage,
		      const name_vec *caveats)
{
	autofree char *source = source_text(selection), *span = span_text(coverage->recorded);
	uint32_t hosts = dict_count(&coverage->source.hosts);

	if (hosts > 1)
		log_info("%s, %s, %u hosts", source, span, hosts);
	else
		log_info("%s, %s", source, span);
	vec_each(caveat, caveats)
		log_warning("%s", *caveat);
}

static bool was_empty;

bool reading_was_empty(void)
{
	return was_empty;
}

void reading_tell_problems(const struct coverage *coverage)
{
	vec_each(problem, &coverage->source.problems)
		log_error("%s", *problem);
}

void reading_explain_emptiness(const struct selection *selection, const struct coverage *coverage,
			       const char *finding)
{
	autofree char *source = source_text(selection);
	struct time_span extent;

	reading_tell_problems(coverage);
	if (source_extent(selection, ALL_TIME, &extent))
		return;
	was_empty = !coverage->source.problems.len;
	if (span_length(extent)) {
		autofree char *held = span_text(extent);

		log_error("%s. %s holds %s", finding, source, held);
	} else if (selection->clickhouse.url) {
		log_error("%s holds no recording. Send some with `flamelog ship`", source);
	} else if (!coverage->source.problems.len) {
		log_error("%s holds no recording. Make one with `flamelog record`, or name "
			  "another archive with --dir",
			  source);
	}
}

static char *why_no_samples(const struct selection *selection, const struct totals *totals)
{
	const struct coverage *coverage = &totals->coverage;
	autofree char *others = list_text(&totals->other_events);

	if (others && !coverage->minutes.slice_ns)
		return must_asprintf("'%s' was not sampled in that time; --event can be %s",
				     totals->event, others);
	if (selection_has_filters(selection) && coverage->source.files_read)
		return must_strdup("no samples match the selection");
	if (coverage_has_time(coverage) && !streq(coverage->minutes.unit, UNIT_OF_TIME))
		return must_asprintf("no samples of %s in that time", totals->event);
	return must_asprintf("no samples in that time%s",
			     coverage_has_time(coverage) ? ": what was recorded used no CPU" : "");
}

static void explain_weight(const struct reading *reading, const char *own_weight)
{
	const struct totals *totals = &reading->totals;
	autofree char *counters = list_text(&totals->counter_names);
	const char *reason = "it was not recorded";

	vec_each(counter, &totals->coverage.minutes.uncounted)
		if (!strcasecmp(counter->name, reading->weight))
			reason = counter->reason;
	log_error("%s is n/a: %s. --weight can be %s, " WEIGHT_SAMPLES "%s%s", reading->weight,
		  reason, own_weight, counters ? ", " : "", counters ?: "");
}

bool reading_load(struct reading *reading)
{
	const struct selection *selection = &reading->given.selection;
	const struct totals *totals = &reading->totals;

	totals_free(&reading->totals);
	reading->source_failed =
		totals_compute(&(struct totals_request){ selection, reading->weight,
							 reading->by_line, reading->with_counters,
							 reading_show_progress, reading->observer },
			       &reading->totals);
	if (reading->source_failed)
		return false;
	log_progress("%s", "");

	const char *own_weight = totals_own_weight(totals);
	autofree char *others = list_text(&totals->other_events);

	reading->weight = reading->weight ?: own_weight;
	if (!totals->all.samples && !totals->all.weight &&
	    !(reading->can_be_idle && coverage_has_time(&totals->coverage))) {
		autofree char *finding = why_no_samples(selection, totals);

		reading_explain_emptiness(selection, &totals->coverage, finding);
		return false;
	}
	if (totals->uncounted_samples && totals->uncounted_samples == totals->all.samples &&
	    !totals->all.weight) {
		reading_tell_problems(&totals->coverage);
		explain_weight(reading, own_weight);
		return false;
	}
	if (reading->is_quiet)
		return true;

	CLEANUP(name_vec_free) name_vec caveats = caveats_list(totals, reading->weight);

	reading_announce(selection, &totals->coverage, &caveats);
	if (others && !selection->event)
		log_info("this is the profile of %s; --event can also be %s", totals->event,
			 others);
	return true;
}

void reading_free(struct reading *reading)
{
	selection_flags_free(&reading->given);
	totals_free(&reading->totals);
}

bool output_has_extension(const char *path, const char *extension)
{
	return path && strlen(path) >= strlen(extension) &&
	       !strcasecmp(path + strlen(path) - strlen(extension), extension);
}

/* It holds what the archive keeps from other users. Under sudo, it is for the one who asked. */
static FILE *create_private(const char *path)
{
	int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, PRIVATE_MODE);
	uint64_t user;

	if (file < 0 && errno == EEXIST)
		file = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, PRIVATE_MODE);
	else if (file >= 0 && !geteuid() &&
		 text_to_uint(getenv("SUDO_UID") ?: "", UINT32_MAX, &user) &&
		 fchown(file, user, -1))
		log_warning("%s stays root's: %m", path);
	return file < 0 ? NULL : fdopen(file, "w");
}

FILE *output_open(const char *path)
{
	FILE *out = !path || streq(path, "-") ? stdout : create_private(path);

	if (!out)
		log_error("cannot write %s: %m", path);
	return out;
}

int output_close(FILE *out, const char *path)
{
	if (out == stdout)
		return EXIT_SUCCESS;

	bool failed = ferror(out);

	if (fclose(out) || failed) {
		log_error("cannot write %s: %m", path);
		return EXIT_FAILURE;
	}
	log_info("wrote %s", path);
	return EXIT_SUCCESS;
}
