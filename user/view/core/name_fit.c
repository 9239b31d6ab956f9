#include "view/core/name_fit.h"

#include <ctype.h>

#include "base/buf.h"
#include "base/text.h"

#define ELLIPSIS "…"
#define FEWEST_COLUMNS_TO_CUT 3

/* Returns how many bytes of the text fit. A character outside ASCII may take two columns. */
static size_t fitting_length(const char *text, int columns)
{
	size_t length = 0;

	for (; text[length]; length++) {
		unsigned char byte = text[length];

		if ((byte & 0xc0) == 0x80)
			continue;
		columns -= byte < 0x80 || starts_with(text + length, ELLIPSIS) ? 1 : 2;
		if (columns < 0)
			break;
	}
	return length;
}

static char *cut_end(const char *text, int columns)
{
	if (!text[fitting_length(text, columns)])
		return must_strdup(text);
	if (columns < FEWEST_COLUMNS_TO_CUT)
		return must_strdup("");
	return must_asprintf("%.*s" ELLIPSIS, (int)fitting_length(text, columns - 1), text);
}

/* Returns the bracket that closes the one at `open`, or NULL. Rust's "->" closes nothing. */
static const char *closing_of(const char *open)
{
	static const char pairs[] = "<>()[]";
	const char *pair = strchr("<([", *open) ? strchr(pairs, *open) : NULL;
	size_t depth = 0;

	for (const char *at = open; pair && *at; at++) {
		depth += *at == pair[0];
		if (*at == pair[1] && at[-1] != '-' && !--depth)
			return at;
	}
	return NULL;
}

/*
 * Brackets that follow no name hold no arguments, as in "<lambda> (app.py)" and "main.(*T).Run".
 * Only "operator< <int>" has a space between the two.
 */
static bool follows_name(const char *name, const char *at)
{
	return (at > name && !strchr(" .:", at[-1])) ||
	       (at > name + 1 && starts_with(at - 2, "< <"));
}

static char *without_arguments(const char *name)
{
	struct buf bare = {};

	for (const char *at = name; *at; at++) {
		const char *close = follows_name(name, at) ? closing_of(at) : NULL;

		buf_add_char(&bare, *at);
		if (close && close > at + 1 && at[1] != '=') {
			buf_add_text(&bare, ELLIPSIS);
			at = close - 1;
		}
	}
	return bare.at;
}

/* What compilers append, such as ".isra.0" or Go's ".func1", says nothing without its scope. */
static bool can_stand_alone(const char *part)
{
	static const char *const appended[] = { "cold", "constprop", "isra",
						"llvm", "lto_priv",  "part" };

	for (size_t i = 0; i < ARRAY_SIZE(appended); i++)
		if (starts_with(part, appended[i]) && strchr(".", part[strlen(appended[i])]))
			return false;
	if (starts_with(part, "operator()") ||
	    (starts_with(part, "func") && isdigit((unsigned char)part[strlen("func")])))
		return false;
	return isalpha((unsigned char)*part) || *part & 0x80 || (*part && strchr("_$~(", *part));
}

/* Lists where the name could start. After a space, dots and slashes are those of a file's name. */
static u32_vec find_starts(const char *name)
{
	size_t first_space = strcspn(name, " ");
	u32_vec starts = {};

	vec_push(&starts, 0);
	for (size_t at = 1; name[at]; at++) {
		bool follows_scope = (at > 1 && starts_with(name + at - 2, "::")) ||
				     (at <= first_space && strchr("./\\", name[at - 1]));

		if (follows_scope && can_stand_alone(name + at))
			vec_push(&starts, at);
		/* The scopes after these are those of a type. */
		if (starts_with(name + at, "operator<") || starts_with(name + at, "operator "))
			break;
	}
	return starts;
}

char *name_fit(const char *name, enum frame_kind kind, int columns)
{
	if (kind == FRAME_THREAD || *name == '[' || columns < FEWEST_COLUMNS_TO_CUT ||
	    !name[fitting_length(name, columns)])
		return cut_end(name, columns);

	autofree char *bare = without_arguments(name);
	autovec u32_vec starts = find_starts(bare);
	const char *own = bare + vec_last(&starts);
	/* A script's file follows its function, and goes before any scope does. */
	const char *file = strstr(own, " (") ?: own + strlen(own);

	vec_each(start, &starts) {
		const char *rest = bare + *start;

		if (rest + fitting_length(rest, columns - !!*start - !!*file) >= file) {
			autofree char *marked = must_asprintf("%s%s", *start ? ELLIPSIS : "", rest);

			return cut_end(marked, columns);
		}
	}
	return cut_end(own, columns);
}
