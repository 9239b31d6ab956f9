#include "serve/route.h"

#include <regex.h>

#include "base/text.h"

/*
 * Every flag that selects samples, except those that name a source: a request must not choose which
 * files or servers are read.
 */
#define SELECTION_KEYS                                                                   \
	"since until around window comm pid tid cpu cgroup unit namespace workload pod " \
	"container vm build host label mode match event time"
#define SELECTION_SWITCHES "idle"

static bool has_word(const char *list, const char *word, size_t length)
{
	for (size_t own; list && (own = strcspn(list, " ")); list += own + !!list[own])
		if (own == length && !strncmp(list, word, length))
			return true;
	return false;
}

name_vec route_start_arguments(const struct route *route)
{
	autofree char *words = must_asprintf("%s %s", route->command, route->fixed_flags ?: "");
	name_vec arguments = {};

	for (char *rest = words, *word; (word = strsep(&rest, " "));)
		if (*word)
			vec_push(&arguments, must_strdup(word));
	return arguments;
}

static char *add_switch(const char *key, const char *value, name_vec *arguments)
{
	if (!*value || streq(value, "1") || !strcasecmp(value, "true"))
		vec_push(arguments, must_asprintf("--%s", key));
	else if (!streq(value, "0") && strcasecmp(value, "false") != 0)
		return must_asprintf("%s must be 1, true, 0 or false", key);
	return NULL;
}

/* URL decoding turns a plus into a space. This undoes that in a pasted "03:12:00+01:00". */
static void restore_plus(char *argument)
{
	regex_t pattern;
	regmatch_t parts[6];

	regcomp(&pattern,
		"^--(base=|new=)?(since|until|around|at)=.*(T[0-9:]+|:..:..)([.,][0-9]+)?"
		"[ GMTUC]*( )(0[0-9]|1[0-4]):?[0-9]{2}( |]|$)",
		REG_EXTENDED | REG_ICASE);
	if (!regexec(&pattern, argument, ARRAY_SIZE(parts), parts, 0))
		argument[parts[5].rm_so] = '+';
	regfree(&pattern);
}

char *route_add_argument(const struct route *route, const char *key, const char *value,
			 name_vec *arguments)
{
	const char *selection = route->takes_no_selection ? NULL : SELECTION_KEYS;

	if (has_word(route->switches, key, strlen(key)) ||
	    (selection && has_word(SELECTION_SWITCHES, key, strlen(key))))
		return add_switch(key, value, arguments);
	if (!has_word(route->values, key, strlen(key)) && !has_word(selection, key, strlen(key)))
		return must_asprintf("%s has no parameter '%s'", route->path, key);
	if ((streq(key, "base") || streq(key, "new")) && !streq(value, "rest") &&
	    !has_word(selection, value, strcspn(value, "=")))
		return must_asprintf("%s must be KEY=VALUE with one of these keys: " SELECTION_KEYS,
				     key);
	vec_push(arguments, must_asprintf("--%s=%s", key, value));
	restore_plus(vec_last(arguments));
	return NULL;
}
