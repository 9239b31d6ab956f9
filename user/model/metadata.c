#include "model/metadata.h"

#include "base/clock.h"
#include "base/text.h"

#define MAX_NOTES 64

const char *const loss_cause_names[LOSS_CAUSE_COUNT] = {
	"map_full", "ring_full", "stack_unknown", "write_failed", "nested", "other",
};

void metadata_free(struct metadata *metadata)
{
	json_decref(metadata->labels);
	json_decref(metadata->facts);
	json_decref(metadata->bundle);
	vec_free(&metadata->spans);
	vec_free(&metadata->events);
	vec_free(&metadata->counters);
	vec_free(&metadata->uncounted);
	vec_free(&metadata->notes);
	*metadata = (struct metadata){};
}

#define COPY_SAFELY(field, value) text_escape(field, sizeof(field), value, strlen(value))

bool metadata_is_primary(const struct metadata *metadata)
{
	return !metadata->events.len || streq(metadata->events.at[0].text, metadata->event);
}

bool metadata_samples_all_time(const struct metadata *metadata)
{
	return streq(metadata->unit, UNIT_OF_TIME) &&
	       !strpbrk(strchrnul(metadata->event, ':'), "uk");
}

void metadata_add_uncounted(struct metadata *metadata, const char *name, const char *reason)
{
	struct uncounted uncounted;

	COPY_SAFELY(uncounted.name, name);
	COPY_SAFELY(uncounted.reason, reason);
	vec_each(known, &metadata->uncounted)
		if (streq(known->name, uncounted.name))
			return;
	if (metadata->uncounted.len < MAX_NOTES)
		vec_push(&metadata->uncounted, uncounted);
}

void metadata_add_note(struct metadata *metadata, uint32_t pid, const char *text)
{
	struct note note = { .pid = pid };

	COPY_SAFELY(note.text, text);
	vec_each(known, &metadata->notes)
		if (known->pid == pid && streq(known->text, note.text))
			return;
	/*
	 * Notes about the host have a higher limit, so that those about processes cannot crowd them
	 * out.
	 */
	if (metadata->notes.len < (pid ? MAX_NOTES : 2 * MAX_NOTES))
		vec_push(&metadata->notes, note);
}

static void take_settings(struct metadata *into, const struct metadata *from)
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

bool metadata_continues(const struct metadata *metadata, const struct metadata *next)
{
	return streq(metadata->id, next->id) && metadata->minute == next->minute &&
	       metadata->slice_ns == next->slice_ns && metadata->counters.len == next->counters.len;
}

void metadata_merge(struct metadata *into, const struct metadata *from)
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
	into->rounds += from->rounds;
	into->busy_ns += from->busy_ns;
	into->sampled_busy_ns += from->sampled_busy_ns;
	into->cost.cpu_ns += from->cost.cpu_ns;
	into->cost.resident_bytes = MAX(into->cost.resident_bytes, from->cost.resident_bytes);
	for (size_t i = 0; i < MIN(into->counters.len, from->counters.len); i++) {
		into->counters.at[i].enabled_ns += from->counters.at[i].enabled_ns;
		into->counters.at[i].running_ns += from->counters.at[i].running_ns;
	}
	vec_each(counter, &from->uncounted)
		metadata_add_uncounted(into, counter->name, counter->reason);
	vec_each(note, &from->notes)
		metadata_add_note(into, note->pid, note->text);
}

uint64_t metadata_total_lost(const struct metadata *metadata)
{
	uint64_t total = 0;

	for (int cause = 0; cause < LOSS_CAUSE_COUNT; cause++)
		total += metadata->lost[cause];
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

static void add_optional_fields(json_t *json, const struct metadata *metadata)
{
	autojson json_t *events = json_array(), *uncounted = json_object();

	vec_each(event, &metadata->events)
		json_array_append_new(events, json_string(event->text));
	vec_each(counter, &metadata->uncounted)
		set_text(uncounted, counter->name, counter->reason);
	if (metadata->events.len)
		json_object_set(json, "events", events);
	if (metadata->uncounted.len)
		json_object_set(json, "uncounted", uncounted);
	json_object_set(json, "facts", metadata->facts);
	json_object_set(json, "bundle", metadata->bundle);
	if (*metadata->source_id)
		set_text(json, "source_id", metadata->source_id);
	if (metadata->cost.resident_bytes) {
		set_count(json, "own_cpu_ns", metadata->cost.cpu_ns);
		set_count(json, "own_resident_bytes", metadata->cost.resident_bytes);
	}
	if (metadata->exact_counters)
		json_object_set_new(json, "exact_counters", json_true());
}

json_t *metadata_to_json(const struct metadata *metadata)
{
	json_t *spans = json_array(), *lost = json_object();
	json_t *counters = json_array(), *notes = json_array();

	vec_each(span, &metadata->spans)
		json_array_append_new(spans, json_pack("[II]", span->start - metadata->minute,
						       span->end - metadata->minute));
	for (int cause = 0; cause < LOSS_CAUSE_COUNT; cause++)
		if (metadata->lost[cause])
			set_count(lost, loss_cause_names[cause], metadata->lost[cause]);
	vec_each(counter, &metadata->counters)
		json_array_append_new(counters, json_pack("{ss sI sI}", "name", counter->name,
							  "enabled_ns", counter->enabled_ns,
							  "running_ns", counter->running_ns));
	vec_each(note, &metadata->notes)
		json_array_append_new(notes,
				      json_pack("{si ss}", "pid", note->pid, "text", note->text));

	json_t *json = json_object();

	set_text(json, "id", metadata->id);
	set_text(json, "host", metadata->host);
	set_text(json, "scope", metadata->scope);
	json_object_set(json, "labels", metadata->labels);
	set_text(json, "event", metadata->event);
	set_text(json, "unit", metadata->unit);
	set_count(json, "minute", metadata->minute / SECOND);
	set_count(json, "slice_ns", metadata->slice_ns);
	set_count(json, "period", metadata->period);
	json_object_set_new(json, "spans", spans);
	set_count(json, "seen", metadata->seen);
	set_count(json, "stored", metadata->stored);
	json_object_set_new(json, "lost", lost);
	set_count(json, "busy_ns", metadata->busy_ns);
	set_count(json, "sampled_busy_ns", metadata->sampled_busy_ns);
	json_object_set_new(json, "counters", counters);
	json_object_set_new(json, "notes", notes);
	if (metadata->rounds)
		set_count(json, "rounds", metadata->rounds);
	add_optional_fields(json, metadata);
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

static void read_losses(json_t *lost, struct metadata *metadata)
{
	const char *name;
	json_t *count;

	json_object_foreach(lost, name, count) {
		int cause = 0;

		while (cause < LOST_OTHER && !streq(name, loss_cause_names[cause]))
			cause++;
		metadata->lost[cause] += json_integer_value(count);
	}
}

static bool read_lists(json_t *json, struct metadata *metadata)
{
	json_int_t start, end;
	const char *name;
	json_t *item;
	size_t i;

	json_array_foreach(json_object_get(json, "spans"), i, item) {
		if (json_unpack(item, "[II]", &start, &end) || start < 0 || end < start ||
		    end > MINUTE)
			return false;
		vec_push(&metadata->spans,
			 (struct time_span){ metadata->minute + start, metadata->minute + end });
	}
	json_array_foreach(json_object_get(json, "counters"), i, item) {
		struct counter_metadata counter = { .enabled_ns = count_at(item, "enabled_ns"),
						    .running_ns = count_at(item, "running_ns") };

		COPY_SAFELY(counter.name, text_at(item, "name"));
		vec_push(&metadata->counters, counter);
	}
	json_array_foreach(json_object_get(json, "events"), i, item) {
		name = json_string_value(item) ?: "";
		COPY_SAFELY(vec_grow_to(&metadata->events, i)->text, name);
	}
	json_object_foreach(json_object_get(json, "uncounted"), name, item)
		metadata_add_uncounted(metadata, name, json_string_value(item) ?: "");
	json_array_foreach(json_object_get(json, "notes"), i, item)
		metadata_add_note(metadata, count_at(item, "pid"), text_at(item, "text"));
	return metadata->counters.len <= METADATA_MAX_COUNTERS;
}

bool metadata_from_json(json_t *json, struct metadata *metadata)
{
	uint64_t minute = count_at(json, "minute");

	*metadata = (struct metadata){
		.labels = json_incref(json_object_get(json, "labels")),
		.facts = json_incref(json_object_get(json, "facts")),
		.bundle = json_incref(json_object_get(json, "bundle")),
		.slice_ns = (int64_t)count_at(json, "slice_ns"),
		.period = count_at(json, "period"),
		.seen = count_at(json, "seen"),
		.stored = count_at(json, "stored"),
		.rounds = count_at(json, "rounds"),
		.busy_ns = count_at(json, "busy_ns"),
		.sampled_busy_ns = count_at(json, "sampled_busy_ns"),
		.cost = { count_at(json, "own_cpu_ns"), count_at(json, "own_resident_bytes") },
		.exact_counters = json_is_true(json_object_get(json, "exact_counters")),
	};
	if (minute % 60 || minute > (INT64_MAX - MINUTE) / SECOND)
		return false;
	metadata->minute = (int64_t)minute * SECOND;
	COPY_SAFELY(metadata->id, text_at(json, "id"));
	COPY_SAFELY(metadata->source_id, text_at(json, "source_id"));
	COPY_SAFELY(metadata->host, text_at(json, "host"));
	COPY_SAFELY(metadata->scope, text_at(json, "scope"));
	COPY_SAFELY(metadata->event, text_at(json, "event"));
	COPY_SAFELY(metadata->unit, text_at(json, "unit"));
	read_losses(json_object_get(json, "lost"), metadata);
	return read_lists(json, metadata) && strlen(metadata->id) == METADATA_ID_LENGTH &&
	       metadata->slice_ns >= MILLISECOND && MINUTE % metadata->slice_ns == 0 &&
	       metadata->seen == metadata->stored + metadata_total_lost(metadata);
}
