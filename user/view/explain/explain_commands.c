/* The commands with which to look closer at a finding or at a host. */
#include "base/text.h"
#include "view/explain/explain.h"

static void add_flag(struct buf *command, const char *flag, const char *value)
{
	static const char plain[] =
		"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789/._-+:@";
	char safe[PATH_MAX];

	text_escape(safe, sizeof(safe), value, strlen(value));
	if (*safe && !safe[strspn(safe, plain)]) {
		buf_printf(command, " %s %s", flag, safe);
		return;
	}
	buf_printf(command, " %s '", flag);
	for (const char *at = safe; *at; at++)
		buf_printf(command, *at == '\'' ? "'\\%c'" : "%c", *at);
	buf_add_char(command, '\'');
}

static const char *const owner_flags[ID_FIELD_COUNT] = {
	[ID_UNIT] = "--unit", [ID_NAMESPACE] = "--namespace", [ID_WORKLOAD] = "--workload",
	[ID_POD] = "--pod",   [ID_CONTAINER] = "--container", [ID_VM] = "--vm",
};

static void add_each(struct buf *command, const char *flag, const string_vec *values)
{
	vec_each(value, values)
		add_flag(command, flag, *value);
}

static void add_numbers(struct buf *command, const char *flag, const u32_vec *numbers)
{
	if (numbers->len)
		buf_printf(command, " %s", flag);
	vec_each(number, numbers)
		buf_printf(command, "%c%u", number == numbers->at ? ' ' : ',', *number);
}

static void add_selection(struct buf *command, const struct explain_report *report)
{
	const struct selection *given = report->given;

	if (report->has_source)
		add_each(command, "--dir", &given->dirs);
	if (given->clickhouse.url)
		add_flag(command, "--clickhouse", given->clickhouse.url);
	if (given->clickhouse.credentials_path)
		add_flag(command, "--credentials", given->clickhouse.credentials_path);
	if (!report->has_many_hosts)
		add_each(command, "--host", &given->hosts);
	add_each(command, "--label", &given->labels);
	add_each(command, "--comm", &given->comms);
	add_each(command, "--cgroup", &given->cgroups);
	add_each(command, "--build", &given->builds);
	for (int field = 0; field < ID_FIELD_COUNT; field++)
		add_each(command, owner_flags[field], &given->owners[field]);
	add_numbers(command, "--pid", &given->pids);
	add_numbers(command, "--tid", &given->tids);
	add_numbers(command, "--cpu", &given->cpus);
	if (given->mode)
		add_flag(command, "--mode",
			 given->mode == MODE_USER     ? "user"
			 : given->mode == MODE_KERNEL ? "kernel"
						      : "guest");
	if (given->has_pattern)
		add_flag(command, "--match", given->pattern_text);
	if (given->event)
		add_flag(command, "--event", given->event);
}

/* A flag that is given twice means either value, so the user's own is left to do the choosing. */
static void add_owner(struct buf *command, const struct selection *given, int field,
		      const char *name)
{
	if (name && !given->owners[field].len)
		add_flag(command, owner_flags[field], name);
}

static void add_service(struct buf *command, const struct selection *given,
			const struct details *details)
{
	if (!details->service || details->service_field == ID_FIELD_COUNT)
		return;

	const char *slash =
		details->service_field == ID_WORKLOAD ? strchr(details->service, '/') : NULL;
	autofree char *namespace =
		slash ? must_asprintf("%.*s", (int)(slash - details->service), details->service)
		      : NULL;

	add_owner(command, given, ID_NAMESPACE, namespace);
	add_owner(command, given, details->service_field, slash ? slash + 1 : details->service);
}

static void add_side(struct buf *command, const char *flag, struct time_span span)
{
	buf_printf(command, " %s since=%s %s until=%s", flag, utc_text(span.start, "%FT%TZ").text,
		   flag, utc_text(span.end, "%FT%TZ").text);
}

static void add_trend_flags(struct buf *command, const struct selection *given,
			    const struct trend *trend)
{
	for (int field = 0; field < ID_FIELD_COUNT; field++)
		add_owner(command, given, field, trend->service->owner[field]);
	add_side(command, "--base", trend->before.span);
	add_side(command, "--new", trend->after.span);
}

char *finding_command(const struct explain_report *report, const struct finding *finding)
{
	const struct episode *episode = &finding->cause->episode;
	struct buf command = {};

	buf_printf(&command, "flamelog %s", episode->rule->command);
	add_selection(&command, report);
	if (finding->cause->trend) {
		add_trend_flags(&command, report->given, finding->cause->trend);
	} else {
		add_flag(&command, "--since", utc_text(episode->window.start, "%FT%TZ").text);
		add_flag(&command, "--until", utc_text(episode->window.end, "%FT%TZ").text);
	}
	if (report->has_many_hosts)
		add_flag(&command, "--host", episode->host->name);
	if (episode->rule->signal == SIGNAL_VITAL_BY_CGROUP)
		add_flag(&command, "--cgroup", episode->subject);
	else if (!finding->cause->trend)
		add_service(&command, report->given, finding->cause);
	return command.at;
}

char *outlier_command(const struct explain_report *report, const struct outlier *outlier)
{
	bool is_jump = span_length(outlier->window), is_stolen = streq(outlier->measure, "steal");
	struct time_span span = is_jump ? outlier->window : report->explanation->asked;
	autofree char *new_side = must_asprintf("host=%s", outlier->host);
	struct buf command = {};

	buf_printf(&command, "flamelog %s",
		   is_jump     ? "explain"
		   : is_stolen ? "stat --by cpu"
			       : "diff --base rest");
	add_selection(&command, report);
	add_flag(&command, "--since", utc_text(span.start, "%FT%TZ").text);
	add_flag(&command, "--until", utc_text(span.end + SECOND - 1, "%FT%TZ").text);
	if (is_jump || is_stolen)
		add_flag(&command, "--host", outlier->host);
	else
		add_flag(&command, "--new", new_side);
	return command.at;
}
