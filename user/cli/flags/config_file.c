#include "cli/flags/config_file.h"

#include <errno.h>
#include <ini.h>

#include "base/io.h"
#include "base/log.h"
#include "base/text.h"
#include "base/typed.h"

#define MAX_CONFIG_BYTES (64 << 10)

struct config {
	const struct usage *usage;
	const flag_vec *given;
	struct buf problem;
};

/* Flags point into these for as long as the command runs. */
static name_vec kept_values;

static const struct flag *find_flag(const struct usage *usage, const char *typed)
{
	autofree char *name = must_strdup(typed + strspn(typed, "-"));

	for (char *underscore = name; (underscore = strchr(underscore, '_'));)
		*underscore = '-';
	for (const struct flag_group *group = usage->groups; group->title; group++)
		for (const struct flag *flag = group->flags; flag->name; flag++)
			if (!strcasecmp(name, flag->name) ||
			    (*name && *name == flag->letter && !name[1]))
				return flag;
	return NULL;
}

static bool is_one_of(const char *value, const char *const words[4])
{
	for (int i = 0; value && i < 4; i++)
		if (!strcasecmp(value, words[i]))
			return true;
	return false;
}

static const char *keep_unquoted(const char *value)
{
	vec_push(&kept_values, typed_unquote(value));
	return vec_last(&kept_values);
}

/* Returns NULL, or what the value should have been. */
static const char *set_flag(const struct flag *flag, const char *value)
{
	static const char *const yes[] = { "yes", "true", "on", "1" };
	static const char *const no[] = { "no", "false", "off", "0" };
	bool needs_value = flag->value_name && *flag->value_name != '[';

	if (!needs_value && is_one_of(value, no))
		return NULL;
	if (!needs_value && (!value || is_one_of(value, yes)))
		return flag->parse(NULL, flag->target);
	return flag->value_name ? flag->parse(value ?: "", flag->target) : "yes or no";
}

static int take_line(void *context, const char *section, const char *name, const char *typed)
{
	struct config *config = context;
	const char *command = config->usage->command, *value = typed ? keep_unquoted(typed) : NULL;
	const struct flag *flag = find_flag(config->usage, name);

	if (*section && strcasecmp(section, command) != 0) {
		buf_printf(&config->problem, "it is under [%s], but the only section is [%s]",
			   section, command);
		return false;
	}
	if (!flag) {
		buf_printf(&config->problem,
			   "'%s' is no flag of `flamelog %s`. Write NAME = VALUE, one on each line",
			   name, command);
		return false;
	}
	if (typed && typed_quote_length(typed) && !typed_skip_quoted(typed)) {
		buf_add_text(&config->problem, "its quote is not closed");
		return false;
	}
	vec_each(given, config->given)
		if (*given == flag)
			return true;

	const char *expected = set_flag(flag, value);

	if (expected)
		buf_printf(&config->problem, "%s: '%s' is not %s", flag->name, value ?: "",
			   expected);
	return !expected;
}

/* inih does not understand quotes, so comments are removed and spaces made plain for it here. */
static void add_bare_line(struct buf *out, const char *line)
{
	char before = ' ', last_mark = 0;

	while (*line) {
		size_t space = typed_space_length(line);
		const char *quoted_end = strchr(" =:,{", before) ? typed_skip_quoted(line) : NULL;
		const char *end = quoted_end ?: line + (space ?: 1);
		/* A # that starts a value is no comment, as in "label = color = #f00". */
		bool starts_value = last_mark == '=' && *end && !typed_space_length(end);

		if (strchr("#;", *line) && before == ' ' && !starts_value)
			break;
		buf_add(out, space ? " " : line, space ? 1 : end - line);
		before = out->at[out->len - 1];
		if (!space)
			last_mark = before;
		line = end;
	}
	buf_add_char(out, '\n');
}

int config_file_apply(const char *path, const struct usage *usage, const flag_vec *given)
{
	autobuf struct buf text = {}, bare = {};
	int error = read_file(AT_FDCWD, path, 0, MAX_CONFIG_BYTES, &text);
	struct config config = { usage, given };

	if (error)
		return fail(-error, "cannot read %s: %s", path,
			    error == -EFBIG ? "it is larger than 64 KiB" : strerror(-error));
	buf_add_text(&text, "");
	if (strlen(text.at) != text.len)
		return fail(EINVAL, "%s has NUL bytes, as UTF-16 does. Save it as UTF-8", path);
	/* inih would read such a file as one line, which is most often a comment. */
	if (strchr(text.at, '\r') && !strchr(text.at, '\n'))
		return fail(EINVAL, "%s ends its lines with CR alone. Save it with LF or CRLF",
			    path);
	for (char *rest = text.at, *line; (line = strsep(&rest, "\n"));)
		add_bare_line(&bare, line);
	ini_allow_multiline = ini_allow_inline_comments = false;
	ini_allow_no_value = ini_stop_on_first_error = true;
	ini_max_line = MAX_CONFIG_BYTES + 3;

	int line = ini_parse_string(bare.at, take_line, &config);

	if (line)
		log_error("%s, line %d: %s", path, line,
			  config.problem.at
				  ?: "it is not NAME = VALUE, a [section] or a # comment");
	free(config.problem.at);
	return line ? -EINVAL : 0;
}
