#include "record/objects/places/places.h"

#include "model/frame_name.h"
#include "model/names/runtime_modules.h"

#define MIN_COMPACTED_BYTES (256U << 10)
/* The slot in the registry, the allocator's header, and a share of the texts. */
#define PLACE_OVERHEAD 96

struct place_frame {
	uint32_t function, file, line;
};

struct named_place {
	struct entry entry;
	enum runtime_id runtime;
	uint32_t frame_count;
	struct place_frame frames[];
};

struct gateway {
	struct entry entry;
	struct places *places;
};

_Static_assert(MAX_PLACE_FRAMES <= MAX_INLINE_DEPTH, "a naming has room for a place");

/* A place in use is named anew in each minute's profile, which counts as its use. */
static const struct entry_type place_type = { .idle_limit_ns = 3 * MINUTE };

static void name_place(struct entry *gateway, uint64_t key, bool is_leaf, struct naming *naming)
{
	struct places *places = ((struct gateway *)gateway)->places;
	struct named_place *place = (struct named_place *)registry_get(&places->registry, key);

	if (!place) {
		naming->module = "[jit]";
		naming->depends_on_time = true;
		naming_add(naming, (struct named_frame){ "[jit]", FRAME_JIT });
		return;
	}
	place->entry.used_in = places->registry.batch;
	naming->module = runtime_modules[place->runtime].name;
	naming->lends_line = true;
	naming->omits_source = !runtime_modules[place->runtime].shows_source;
	for (size_t i = 0; i < place->frame_count; i++) {
		const char *function = dict_key(&places->texts, place->frames[i].function);
		const char *file = dict_key(&places->texts, place->frames[i].file);

		naming->has_gap |= !*function;
		naming_add(naming, *function ? (struct named_frame){ function, FRAME_JIT,
								     *file ? file : NULL,
								     place->frames[i].line }
					     : (struct named_frame){ GAP_FRAME, FRAME_USER });
	}
}

static const struct object_type gateway_type = { .name = name_place };

void places_init(struct places *places, struct registry *objects, struct registry settings)
{
	struct gateway *gateway =
		registry_add(objects, OBJECT_PLACE, &gateway_type.entry, sizeof(*gateway));

	*places = (struct places){ settings };
	gateway->places = places;
	gateway->entry.is_pinned = true;
}

void places_free(struct places *places)
{
	registry_free(&places->registry);
	dict_free(&places->texts);
}

static uint32_t take_text(struct places *places, struct cursor *description)
{
	const char *text = cursor_string(description);

	return dict_add(&places->texts, text, strnlen(text, MAX_PLACE_TEXT));
}

bool places_add(struct places *places, uint64_t key, enum runtime_id runtime,
		struct cursor description)
{
	struct place_frame frames[MAX_PLACE_FRAMES];
	size_t count = 0;

	for (; description.left && count < MAX_PLACE_FRAMES; count++) {
		frames[count].line = cursor_uleb(&description);
		frames[count].function = take_text(places, &description);
		frames[count].file = take_text(places, &description);
	}
	if (!count || description.left || description.failed)
		return false;
	if (registry_revive(&places->registry, key))
		return true;

	struct named_place *place = registry_add(&places->registry, key, &place_type,
						 sizeof(*place) + count * sizeof(*frames));

	place->entry.bytes += PLACE_OVERHEAD;
	place->runtime = runtime;
	place->frame_count = count;
	memcpy(place->frames, frames, count * sizeof(*frames));
	return true;
}

static void drop_unused_texts(struct places *places)
{
	struct named_place *place;
	struct dict used = {};

	idmap_each(place, &places->registry.entries) {
		for (struct place_frame *frame = place->frames;
		     frame < place->frames + place->frame_count; frame++) {
			frame->function =
				dict_add_text(&used, dict_key(&places->texts, frame->function));
			frame->file = dict_add_text(&used, dict_key(&places->texts, frame->file));
		}
	}
	dict_free(&places->texts);
	places->texts = used;
	places->compact_bytes = used.keys.len;
}

void places_sweep(struct places *places, uint64_t written)
{
	registry_sweep(&places->registry, written);
	if (places->texts.keys.len > 2 * places->compact_bytes + MIN_COMPACTED_BYTES ||
	    (places->texts.keys.len && !places->registry.entries.count))
		drop_unused_texts(places);
}
