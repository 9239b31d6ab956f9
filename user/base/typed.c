#include "base/typed.h"

#include "base/buf.h"
#include "base/text.h"

static const struct quotes {
	const char *open, *close;
} quotes[] = { { "\"", "\"" }, { "'", "'" }, { "\u201c", "\u201d" }, { "\u2018", "\u2019" } };

size_t typed_space_length(const char *text)
{
	/* The last seven come from wikis, chats and browsers. iswspace() rejects most of them. */
	static const char *const spaces[] = { " ",	"\t",	  "\r",	    "\n",
					      "\u00a0", "\u2007", "\u2009", "\u200b",
					      "\u200e", "\u202f", "\ufeff" };

	for (size_t i = 0; i < ARRAY_SIZE(spaces); i++)
		if (starts_with(text, spaces[i]))
			return strlen(spaces[i]);
	return 0;
}

static const struct quotes *quotes_at(const char *text)
{
	for (size_t i = 0; i < ARRAY_SIZE(quotes); i++)
		if (starts_with(text, quotes[i].open))
			return &quotes[i];
	return NULL;
}

size_t typed_quote_length(const char *text)
{
	const struct quotes *pair = quotes_at(text);

	return pair ? strlen(pair->open) : 0;
}

const char *typed_skip_quoted(const char *text)
{
	const struct quotes *pair = quotes_at(text);
	const char *close = pair ? strstr(text + strlen(pair->open), pair->close) : NULL;

	return close ? close + strlen(pair->close) : NULL;
}

char *typed_unquote(const char *text)
{
	const char *after = typed_skip_quoted(text);
	size_t quote = after && !*after ? typed_quote_length(text) : 0;

	return must_asprintf("%.*s", (int)(strlen(text) - 2 * quote), text + quote);
}

static char *trim(const char *text)
{
	struct buf out = {};
	size_t end = 0;

	buf_add_text(&out, "");
	for (size_t space; *text; text += space ?: 1) {
		space = typed_space_length(text);
		if (!space || out.len)
			buf_add(&out, space ? " " : text, 1);
		end = space ? end : out.len;
	}
	buf_truncate(&out, end);
	return out.at;
}

char *typed_tidy(const char *text)
{
	autofree char *trimmed = trim(text);
	autofree char *bare = typed_unquote(trimmed);

	return trim(bare);
}
