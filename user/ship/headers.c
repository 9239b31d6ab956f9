#include "ship/headers.h"

#include <ctype.h>

#include "base/log.h"
#include "base/text.h"

#define MAX_FILE_BYTES (64 << 10)
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define SPACES " \t\r\n"

void headers_add(name_vec *headers, const char *name, const char *value)
{
	size_t length = strlen(name);

	vec_each(header, headers)
		if (!strncasecmp(*header, name, length) && (*header)[length] == ':')
			return;
	vec_push(headers, must_asprintf("%s: %s", name, value));
}

static char *trim(char *text)
{
	text += strspn(text, SPACES);
	for (size_t end = strlen(text); end && strchr(SPACES, text[end - 1]);)
		text[--end] = '\0';
	return text;
}

static bool is_name(const char *name)
{
	for (const char *c = name; *c; c++)
		if (!isascii(*c) || (!isalnum(*c) && !strchr("!#$%&'*+-.^_`|~", *c)))
			return false;
	return *name;
}

/* A line break in a value would start another header. */
static bool is_value(const char *value)
{
	for (const char *c = value; *c; c++)
		if (isascii(*c) && iscntrl(*c) && *c != '\t')
			return false;
	return *value;
}

/* These say how the body is framed, which only flamelog knows. */
static bool is_reserved(const char *name)
{
	return !strncasecmp(name, "Content-", strlen("Content-")) ||
	       !strcasecmp(name, "Transfer-Encoding");
}

static bool decode_percents(char *text)
{
	char *out = text;

	for (; *text; text++, out++) {
		*out = *text;
		if (*text != '%')
			continue;
		if (!isxdigit((unsigned char)text[1]) || !isxdigit((unsigned char)text[2]))
			return false;
		*out = (char)strtol((char[]){ text[1], text[2], '\0' }, NULL, 16);
		text += 2;
		if (!*out)
			return false;
	}
	*out = '\0';
	return true;
}

/* Returns what is wrong with the entry, or NULL. */
static const char *add_entry(name_vec *headers, char *entry, bool is_encoded)
{
	char *value = entry, *name = trim(strsep(&value, is_encoded ? "=" : ":"));

	if (!value || !is_name(name))
		return is_encoded ? "must be NAME=VALUE" : "must be NAME: VALUE, in UTF-8";
	value = trim(value);
	if (is_encoded && !decode_percents(value))
		return "has a % that is not like %20";
	if (!is_value(value))
		return "has no value, or one with a control character";
	if (is_reserved(name))
		return "describes the body, which is flamelog's to do";
	headers_add(headers, name, value);
	return NULL;
}

bool headers_read_file(name_vec *headers, const char *path)
{
	autobuf struct buf text = {};
	int error = read_file(AT_FDCWD, path, 0, MAX_FILE_BYTES, &text);

	if (error) {
		log_error("cannot read %s: %s", path, strerror(-error));
		return false;
	}
	buf_add_text(&text, "");

	char *rest =
		text.at + (starts_with(text.at, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0);
	bool has_header = false;

	for (int number = 1; rest; number++) {
		char *line = trim(strsep(&rest, "\n"));

		if (!*line || *line == '#')
			continue;

		const char *problem = add_entry(headers, line, false);

		if (problem) {
			log_error("line %d of %s %s", number, path, problem);
			return false;
		}
		has_header = true;
	}
	if (!has_header)
		log_error("%s has no line of NAME: VALUE", path);
	return has_header;
}

bool headers_read_variable(name_vec *headers, const char *variable)
{
	autofree char *text = must_strdup(getenv(variable) ?: "");
	char *rest = text;

	for (int number = 1; rest; number++) {
		char *entry = trim(strsep(&rest, ","));
		const char *problem = *entry ? add_entry(headers, entry, true) : NULL;

		if (problem) {
			log_error("entry %d of $%s %s", number, variable, problem);
			return false;
		}
	}
	return true;
}
