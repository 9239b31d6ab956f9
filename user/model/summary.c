#include "model/summary.h"

#include "base/clock.h"
#include "base/text.h"

#define MAX_NOTES 64

const char *const loss_cause_names[LOSS_CAUSE_COUNT] = {
	"map_full", "ring_full", "stack_unknown", "write_failed", "nested", "other",
};

void summary_free(struct summary *summary)
{
	json_decref(summary->labels);
	json_decref(summary->facts);
	json_decref(summary->bundle);
	vec_free(&summary->spans);
	vec_free(&summary->events);
	vec_free(&summary->counters);
	vec_free(&summary->uncounted);
	vec_free(&summary->notes);
	*summary = (struct summary){};
}

#define COPY_SAFELY(field, value) text_escape(field, sizeof(field), value, strlen(value))

bool summary_is_primary(const struct summary *summary)
{
	return !summary->events.len || streq(summary->events.at[0].text, summary->event);
}

bool summary_samples_all_time(const struct summary *summary)
{
	return streq(summary->unit, UNIT_OF_TIME) && !strpbrk(strchrnul(summary->event, ':'), "uk");
}

void summary_add_uncounted(struct summary *summary, const char *name, const char *reason)
{
	struct uncounted uncounted;

	COPY_SAFELY(uncounted.name, name);
	COPY_SAFELY(uncounted.reason, reason);
	vec_each(known, &summary->uncounted)
		if (streq(known->name, uncounted.name))
			return;
	if (summary->uncounted.len < MAX_NOTES)
		vec_push(&summary->uncounted, uncounted);
}

void summary_add_note(struct summary *summary, uint32_t pid, const char *text)
{
	struct note note = { .pid = pid };

	COPY_SAFELY(note.text, text);
	vec_each(known, &summary->notes)
		if (known->pid == pid && streq(known->text, note.text))
			return;
	/* Notes on hundreds of processes must leave room for those on the host. */
	if (summary->notes.len < (pid ? MAX_NOTES : 2 * MAX_NOTES))
		vec_push(&summary->notes, note);
}

static void take_settings(struct summary *into, const struct summary *from)
{
	memcpy(into->id, from->id, sizeof(into->id));
	memcpy(into->source_id, from->source_id, sizeof(into->source_id));
	memcpy(into->host, from->host, sizeof(into->host));
	memcpy(into->scope, from->scope, sizeof(into->scope));
	memcpy(into->event, from->event, sizeof(into->event));
	memcpy(into->unit, from->unit, sizeof(into->unit));
	into->labels = json_incref(from->labels);
	into->facts = json_incref(from->facts);
	into->minute = from->minute;
	into->slice_ns = from->slice_ns;
	into->period = from->period;
	into->exact_counters = from->exact_counters;
	vec_each(event, &from->events)
		vec_push(&into->events, *event);
	vec_each(counter, &from->counters) {
		vec_push(&into->counters, *counter);
		vec_last(&into->counters).enabled_ns = vec_last(&into->counters).running_ns = 0;
	}
}

bool summary_continues(const struct summary *summary, const struct summary *next)
{
	return streq(summary->id, next->id) && summary->minute == next->minute &&
	       summary->slice_ns == next->slice_ns && summary->counters.len == next->counters.len;
}

void summary_merge(struct summary *into, const struct summary *from)
{
	if (!into->slice_ns)
		take_settings(into, from);
	vec_each(span, &from->spans) {
		if (into->spans.len && vec_last(&into->spans).end == span->start)
			vec_last(&into->spans).end = span->end;
		else
			vec_push(&into->spans, *span);
	}
	into->seen += from->seen;
	into->stored += from->stored;
	for (int cause = 0; cause < LOSS_CAUSE_COUNT; cause++)
		into->lost[cause] += from->lost[cause];
	into->busy_ns += from->busy_ns;
	into->sampled_busy_ns += from->sampled_busy_ns;
	into->cost.cpu_ns += from->cost.cpu_ns;
	into->cost.resident_bytes = MAX(into->cost.resident_bytes, from->cost.resident_bytes);
	for (size_t i = 0; i < MIN(into->counters.len, from->counters.len); i++) {
		into->counters.at[i].enabled_ns += from->counters.at[i].enabled_ns;
		into->counters.at[i].running_ns += from->counters.at[i].running_ns;
	}
	vec_each(counter, &from->uncounted)
		summary_add_uncounted(into, counter->name, counter->reason);
	vec_each(note, &from->notes)
		summary_add_note(into, note->pid, note->text);
}

uint64_t summary_total_lost(const struct summary *summary)
{
	uint64_t total = 0;

	for (int cause = 0; cause < LOSS_CAUSE_COUNT; cause++)
		total += summary->lost[cause];
	return total;
}

static void set_count(json_t *object, const char *key, uint64_t count)
{
	json_object_set_new(object, key, json_integer((json_int_t)count));
}

static void set_text(json_t *object, const char *key, const char *text)
{
	json_object_set_new(object, key, json_string(text));
}

static void add_optional_fields(json_t *json, const struct summary *summary)
{
	autojson json_t *events = json_array(), *uncounted = json_object();

	vec_each(event, &summary->events)
		json_array_append_new(events, json_string(event->text));
	vec_each(counter, &summary->uncounted)
		set_text(uncounted, counter->name, counter->reason);
	if (summary->events.len)
		json_object_set(json, "events", events);
	if (summary->uncounted.len)
		json_object_set(json, "uncounted", uncounted);
	json_object_set(json, "facts", summary->facts);
	json_object_set(json, "bundle", summary->bundle);
	if (*summary->source_id)
		set_text(json, "source_id", summary->source_id);
	if (summary->cost.resident_bytes) {
		set_count(json, "own_cpu_ns", summary->cost.cpu_ns);
		set_count(json, "own_resident_bytes", summary->cost.resident_bytes);
	}
	if (summary->exact_counters)
		json_object_set_new(json, "exact_counters", json_true());
}

json_t *summary_to_json(const struct summary *summary)
{
	json_t *spans = json_array(), *lost = json_object();
	json_t *counters = json_array(), *notes = json_array();

	vec_each(span, &summary->spans)
		json_array_append_new(spans, json_pack("[II]", span->start - summary->minute,
						       span->end - summary->minute));
	for (int cause = 0; cause < LOSS_CAUSE_COUNT; cause++)
		if (summary->lost[cause])
			set_count(lost, loss_cause_names[cause], summary->lost[cause]);
	vec_each(counter, &summary->counters)
		json_array_append_new(counters, json_pack("{ss sI sI}", "name", counter->name,
							  "enabled_ns", counter->enabled_ns,
							  "running_ns", counter->running_ns));
	vec_each(note, &summary->notes)
		json_array_append_new(notes,
				      json_pack("{si ss}", "pid", note->pid, "text", note->text));

	json_t *json = json_object();

	set_text(json, "id", summary->id);
	set_text(json, "host", summary->host);
	set_text(json, "scope", summary->scope);
	json_object_set(json, "labels", summary->labels);
	set_text(json, "event", summary->event);
	set_text(json, "unit", summary->unit);
	set_count(json, "minute", summary->minute / SECOND);
	set_count(json, "slice_ns", summary->slice_ns);
	set_count(json, "period", summary->period);
	json_object_set_new(json, "spans", spans);
	set_count(json, "seen", summary->seen);
	set_count(json, "stored", summary->stored);
	json_object_set_new(json, "lost", lost);
	set_count(json, "busy_ns", summary->busy_ns);
	set_count(json, "sampled_busy_ns", summary->sampled_busy_ns);
	json_object_set_new(json, "counters", counters);
	json_object_set_new(json, "notes", notes);
	add_optional_fields(json, summary);
	return json;
}

static uint64_t count_at(json_t *object, const char *key)
{
	return json_integer_value(json_object_get(object, key));
}

static const char *text_at(json_t *object, const char *key)
{
	return json_string_value(json_object_get(object, key)) ?: "";
}

static void read_losses(json_t *lost, struct summary *summary)
{
	const char *name;
	json_t *count;

	json_object_foreach(lost, name, count) {
		int cause = 0;

		while (cause < LOST_OTHER && !streq(name, loss_cause_names[cause]))
			cause++;
		summary->lost[cause] += json_integer_value(count);
	}
}

static bool read_lists(json_t *json, struct summary *summary)
{
	json_int_t start, end;
	const char *name;
	json_t *item;
	size_t i;

	json_array_foreach(json_object_get(json, "spans"), i, item) {
		if (json_unpack(item, "[II]", &start, &end) || start < 0 || end < start ||
		    end > MINUTE)
			return false;
		vec_push(&summary->spans,
			 (struct time_span){ summary->minute + start, summary->minute + end });
	}
	json_array_foreach(json_object_get(json, "counters"), i, item) {
		struct counter_summary counter = { .enabled_ns = count_at(item, "enabled_ns"),
						   .running_ns = count_at(item, "running_ns") };

		COPY_SAFELY(counter.name, text_at(item, "name"));
		vec_push(&summary->counters, counter);
	}
	json_array_foreach(json_object_get(json, "events"), i, item) {
		name = json_string_value(item) ?: "";
		COPY_SAFELY(vec_grow_to(&summary->events, i)->text, name);
	}
	json_object_foreach(json_object_get(json, "uncounted"), name, item)
		summary_add_uncounted(summary, name, json_string_value(item) ?: "");
	json_array_foreach(json_object_get(json, "notes"), i, item)
		summary_add_note(summary, count_at(item, "pid"), text_at(item, "text"));
	return summary->counters.len <= SUMMARY_MAX_COUNTERS;
}

bool summary_from_json(json_t *json, struct summary *summary)
{
	uint64_t minute = count_at(json, "minute");

	*summary = (struct summary){
		.labels = json_incref(json_object_get(json, "labels")),
		.facts = json_incref(json_object_get(json, "facts")),
		.bundle = json_incref(json_object_get(json, "bundle")),
		.slice_ns = (int64_t)count_at(json, "slice_ns"),
		.period = count_at(json, "period"),
		.seen = count_at(json, "seen"),
		.stored = count_at(json, "stored"),
		.busy_ns = count_at(json, "busy_ns"),
		.sampled_busy_ns = count_at(json, "sampled_busy_ns"),
		.cost = { count_at(json, "own_cpu_ns"), count_at(json, "own_resident_bytes") },
		.exact_counters = json_is_true(json_object_get(json, "exact_counters")),
	};
	if (minute % 60 || minute > (INT64_MAX - MINUTE) / SECOND)
		return false;
	summary->minute = (int64_t)minute * SECOND;
	COPY_SAFELY(summary->id, text_at(json, "id"));
	COPY_SAFELY(summary->source_id, text_at(json, "source_id"));
	COPY_SAFELY(summary->host, text_at(json, "host"));
	COPY_SAFELY(summary->scope, text_at(json, "scope"));
	COPY_SAFELY(summary->event, text_at(json, "event"));
	COPY_SAFELY(summary->unit, text_at(json, "unit"));
	read_losses(json_object_get(json, "lost"), summary);
	return read_lists(json, summary) && strlen(summary->id) == SUMMARY_ID_LENGTH &&
	       summary->slice_ns >= MILLISECOND && MINUTE % summary->slice_ns == 0 &&
	       summary->seen == summary->stored + summary_total_lost(summary);
}
