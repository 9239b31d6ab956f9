#include "store/archive/claims.h"

#include "base/clock.h"
#include "base/text.h"

struct claim_key {
	const char *place;
	char id[METADATA_ID_LENGTH];
};

struct gatherer {
	struct claims *claims;
	const struct archive_file *file;
	bool is_bundle;
};

void claims_free(struct claims *claims)
{
	vec_each(claim, &claims->all)
		metadata_free(&claim->metadata);
	vec_free(&claims->all);
	dict_free(&claims->left_out);
}

bool file_is_bundle(const char *path)
{
	CLEANUP(metadata_free) struct metadata first = {};

	return chunk_peek(path, &first) && first.bundle;
}

static struct claim claim_in_bundle(const char *place, struct metadata metadata)
{
	return (struct claim){ metadata, place,
			       streq(metadata.id, metadata.source_id) ? CLAIM_WHOLE : CLAIM_CUT,
			       !*metadata.source_id };
}

static unsigned want_nothing(const void *context, const struct metadata *metadata)
{
	return 0;
}

static void take_metadata(void *context, struct chunk *chunk)
{
	const struct gatherer *gatherer = context;
	const struct archive_file *file = gatherer->file;
	struct claim claim = { chunk->metadata, file->path,
			       file->minute == MINUTE_UNKNOWN ? CLAIM_WHOLE : CLAIM_ARCHIVED };

	vec_push(&gatherer->claims->all,
		 gatherer->is_bundle ? claim_in_bundle(file->path, chunk->metadata) : claim);
	chunk->metadata = (struct metadata){};
	chunk_free(chunk);
}

void claims_add_file(struct claims *claims, const struct archive_file *file)
{
	struct gatherer gatherer = { claims, file, file_is_bundle(file->path) };
	autofree char *problem = NULL;

	chunks_read(file, &(struct chunk_request){ want_nothing, NULL, take_metadata, &gatherer },
		    &problem);
}

void claims_add_fixed(struct claims *claims, const char *place, struct metadata metadata)
{
	vec_push(&claims->all, claim_in_bundle(place, metadata));
	vec_last(&claims->all).is_fixed = true;
}

static struct time_span time_of(const struct claim *claim)
{
	const struct metadata *metadata = &claim->metadata;

	return metadata->spans.len
		       ? (struct time_span){ metadata->spans.at->start,
					     vec_last(&metadata->spans).end }
		       : (struct time_span){ metadata->minute, metadata->minute + MINUTE };
}

static bool overlap(const struct claim *a, const struct claim *b)
{
	return span_length(span_overlap(time_of(a), time_of(b)));
}

static const char *source_of(const struct metadata *metadata)
{
	return *metadata->source_id ? metadata->source_id : metadata->id;
}

static bool are_versions(const struct claim *a, const struct claim *b)
{
	const struct metadata *left = &a->metadata, *right = &b->metadata;

	if (a->place == b->place || !streq(left->event, right->event))
		return false;
	if (streq(source_of(left), source_of(right)))
		return true;
	if ((!a->lacks_source && !b->lacks_source) || !overlap(a, b))
		return false;
	/*
	 * Without source IDs, two copies of a minute are recognized by their host. Redaction hides
	 * the host, but it keeps the recorder's own CPU time, which is exact to the nanosecond.
	 */
	return (streq(left->host, right->host) && streq(left->scope, right->scope)) ||
	       (left->cost.cpu_ns && left->cost.cpu_ns == right->cost.cpu_ns);
}

static bool holds_all_of(const struct claim *a, const struct claim *b)
{
	if (a->kind < b->kind || b->kind == CLAIM_ARCHIVED)
		return false;
	return a->kind == CLAIM_ARCHIVED ||
	       ((a->kind == CLAIM_WHOLE || streq(a->metadata.id, b->metadata.id)) &&
		time_of(a).start <= time_of(b).start && time_of(a).end >= time_of(b).end);
}

static struct claim_key key_of(const char *place, const struct metadata *metadata)
{
	struct claim_key key = { place };

	memcpy(key.id, metadata->id, sizeof(key.id));
	return key;
}

static void choose_in_minute(struct claims *claims, struct claim *first, struct claim *end)
{
	for (struct claim *claim = first; claim < end; claim++) {
		for (struct claim *other = first; other < end && !claim->is_fixed; other++)
			claim->is_left_out |= !other->is_left_out && are_versions(other, claim) &&
					      holds_all_of(other, claim);

		struct claim_key key = key_of(claim->place, &claim->metadata);

		if (claim->is_left_out)
			profile_intern(&claims->left_out, key);
	}
}

static char *find_conflict(const struct claim *first, const struct claim *end)
{
	for (const struct claim *a = first; a < end; a++)
		for (const struct claim *b = a + 1; b < end && !a->is_left_out; b++)
			if (!b->is_left_out && a->kind != CLAIM_ARCHIVED && are_versions(a, b) &&
			    overlap(a, b))
				return must_asprintf(
					"%s and %s hold different parts of the minute "
					"of %s, and their sum would count some of it twice",
					a->place, b->place, time_text(a->metadata.minute).text);
	return NULL;
}

static int compare_minutes(const void *a, const void *b, void *context)
{
	return COMPARE(((const struct claim *)a)->metadata.minute,
		       ((const struct claim *)b)->metadata.minute);
}

char *claims_settle(struct claims *claims)
{
	char *conflict = NULL;

	vec_sort(&claims->all, compare_minutes, NULL);
	for (size_t first = 0, end = 0; first < claims->all.len && !conflict; first = end) {
		struct claim *all = claims->all.at;

		while (end < claims->all.len &&
		       all[end].metadata.minute == all[first].metadata.minute)
			end++;
		choose_in_minute(claims, all + first, all + end);
		conflict = find_conflict(all + first, all + end);
	}
	return conflict;
}

bool claims_leave_out(const struct claims *claims, const char *place,
		      const struct metadata *metadata)
{
	struct claim_key key = key_of(place, metadata);

	return dict_find(&claims->left_out, &key, sizeof(key)) != DICT_MISSING;
}
