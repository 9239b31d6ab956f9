/* The tables of stacks, locations, functions and strings that an OTLP message's profiles share. */
#pragma once

#include "model/profile.h"

/* These are in the order of their fields in ProfilesDictionary. */
enum otlp_table {
	OTLP_MAPPINGS,
	OTLP_LOCATIONS,
	OTLP_FUNCTIONS,
	OTLP_LINKS,
	OTLP_STRINGS,
	OTLP_ATTRIBUTES,
	OTLP_STACKS,
	OTLP_TABLE_COUNT,
};

/* Entries are interned as they are encoded, so equal ones have one index. */
struct otlp_dictionary {
	const struct profile *profile;
	struct dict tables[OTLP_TABLE_COUNT];
	/* These spare encoding a location again. */
	struct dict location_keys;
	u32_vec location_of_key;
};

void otlp_dictionary_init(struct otlp_dictionary *dictionary, const struct profile *profile);
void otlp_dictionary_free(struct otlp_dictionary *dictionary);

/* These two make an AnyValue message. */
struct buf otlp_text_value(const char *text);
struct buf otlp_number_value(uint64_t number);

/* These three return an index in a table. The attribute's value is freed. */
uint32_t otlp_string(struct otlp_dictionary *dictionary, const char *text);
uint32_t otlp_attribute(struct otlp_dictionary *dictionary, const char *key, struct buf value);
uint32_t otlp_stack(struct otlp_dictionary *dictionary, const struct row *row);

/* Returns the ProfilesDictionary message. */
struct buf otlp_dictionary_encode(const struct otlp_dictionary *dictionary);
