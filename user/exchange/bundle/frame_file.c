#include "exchange/bundle/frame_file.h"

#include <ctype.h>

#include "base/text.h"

#define DIGITS "0123456789"
#define PYTHON_PREFIX "py::"

static bool is_name_byte(char byte)
{
	return isalnum((unsigned char)byte) || byte == '_' || (byte & 0x80);
}

static bool is_path_byte(char byte)
{
	return is_name_byte(byte) || (byte && strchr("/\\.-+%~", byte));
}

static bool is_listed(const char *list, const char *word, size_t length)
{
	for (size_t own; (own = strcspn(list, " ")); list += own + !!list[own])
		if (own == length && !strncasecmp(list, word, length) &&
		    islower((unsigned char)*word))
			return true;
	return false;
}

static bool is_line_number(const char *text)
{
	return *text == ':' && isdigit((unsigned char)text[1]);
}

static bool has_extension(const char *start, const char *end)
{
	static const char files[] =
		"py pyc pyx pxd ipynb js mjs cjs jsx ts tsx vue rb erb rake php "
		"phtml lua pl pm jl java kt scala clj groovy erl exs cpp cxx hpp "
		"rs so dll exe dylib jar wasm";
	/* These can also end a function's name, as in "main.c" and "Response.json". */
	static const char maybe_files[] = "c cc h hh cs ex go sh sql html json yaml tmpl j2 node";
	bool has_folder = memchr(start, '/', end - start);

	for (const char *dot = start; (dot = memchr(dot, '.', end - dot));) {
		const char *word = ++dot;

		while (is_name_byte(*dot))
			dot++;
		/*
		 * A package can look like a file, as "nats.go" does, but more of the name follows
		 * it.
		 */
		if (dot < end && (*dot == '/' || (*dot == '.' && !isdigit((unsigned char)dot[1]))))
			continue;
		if (*dot != '(' && (is_listed(files, word, dot - word) ||
				    ((has_folder || is_line_number(dot)) &&
				     is_listed(maybe_files, word, dot - word))))
			return true;
	}
	return false;
}

static bool is_absolute(const char *name, const char *start)
{
	const char *slash = start + strspn(start, ".~");

	return *slash == '/' || starts_with(slash, "\\\\") ||
	       (*slash == '\\' && (slash > start || (start > name && start[-1] == ':')) &&
		slash[1] != 'x');
}

/*
 * Returns whether the slashes are part of a function's name, as in "net/http.Get", "java/util/Map",
 * "Foo$$Lambda$1/0x1a.run", "lists:map/2" and "operator/".
 */
static bool has_slashes_of_a_function(const char *name, const char *start, const char *end)
{
	const char *last = (const char *)memrchr(start, '/', end - start) + 1;
	int depth = 0;
	bool is_first_word = true;

	if (starts_with(start, "operator/") && last == start + strlen("operator/") &&
	    !is_name_byte(*last))
		return true;
	if (isdigit((unsigned char)*last) && memchr(start, '/', end - start) == last - 1 &&
	    (memchr(name, '$', start - name) || !last[strspn(last, DIGITS)]))
		return true;
	/* A package follows a space only among the types in a generic function's brackets. */
	for (const char *at = name; at < start; at++) {
		depth += !!strchr("[{", *at) - !!strchr("]}", *at);
		is_first_word &= depth > 0 || !strchr(" @", *at);
	}
	if (!is_first_word || isupper((unsigned char)*last) || starts_with(end, "::"))
		return is_first_word;
	/*
	 * What is left is Go's "PACKAGE.NAME", unless it stands where "f(dir/a.tpl:3)" has its
	 * file.
	 */
	return memchr(last, '.', end - last) && !is_line_number(end) &&
	       (start == name || depth > 0 || starts_with(start - 1, ").") ||
		starts_with(name, "type:") || starts_with(name, "go:"));
}

/* Returns the first run of bytes that is a path or a part of one, or NULL. */
static const char *find_path(const char *name)
{
	for (const char *start = name, *end; *start; start = end + (end == start)) {
		for (end = start; is_path_byte(*end);)
			end++;
		if (end == start)
			continue;
		/* C++ writes the parameters of a generic lambda as "auto:1". */
		if (is_absolute(name, start) || has_extension(start, end) ||
		    (is_line_number(end) && memchr(name, ' ', start - name) &&
		     !starts_with(start, "auto:")) ||
		    (memchr(start, '/', end - start) &&
		     !has_slashes_of_a_function(name, start, end)))
			return start;
	}
	/* A file can also be in angle brackets, as in "f (<string>:1)". */
	return strstr(name, ">:") && is_line_number(strstr(name, ">:") + 1) ? strstr(name, ">:")
									    : NULL;
}

/* V8 starts a name with its kind and its tier, as in "JS:*". */
static const char *skip_v8_kind(const char *name)
{
	static const char *const kinds[] = { "JS:",	"LazyCompile:", "Function:",
					     "Script:", "Eval:",	"InterpretedFunction:" };

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		if (starts_with(name, kinds[i]))
			return name + strlen(kinds[i]) + strspn(name + strlen(kinds[i]), "*~^+'");
	return name;
}

/* A folder's name can have spaces and brackets, so the path may have started before `path`. */
static const char *end_of_function(const char *name, const char *path, bool starts_with_function)
{
	static const char *const joints[] = { " (", " - ", "@" };
	const char *end = NULL;

	for (size_t i = 0; i < ARRAY_SIZE(joints); i++) {
		const char *joint = strstr(name, joints[i]);

		end = joint && joint < (end ?: path) ? joint : end;
	}
	if (!end && is_absolute(name, path) && (path == name || strchr(" :=$([{\"'", path[-1]))) {
		/* Step back over a drive or a scheme, such as "C:" or "file:". */
		bool has_scheme =
			path > name && path[-1] == ':' && (*path == '\\' || path[1] == '/');

		for (end = path - has_scheme;
		     has_scheme && end > name && isalpha((unsigned char)end[-1]);)
			end--;
		return end;
	}
	for (const char *at = name; !end && at < path; at++) {
		if (starts_with(at, "::"))
			at++;
		else if (strchr(" :", *at) || (*at == '(' && at > name && at[-1] != '.'))
			end = at;
	}
	/* In "Acme Corp/a.js", the first word is part of a folder's name. */
	if (end && *end == ' ' && !strchr("(-", end[1]) && !starts_with_function &&
	    strchr(end, '/') && name + strcspn(name, ".:") > end)
		return name;
	return end ?: name;
}

const char *frame_file_start(const char *name)
{
	/* Node's compiled regular expressions are named after their text. */
	if (starts_with(name, "RegExp:") ||
	    (starts_with(name, "RegExp.") && strstr(name, " src: ")))
		return name + strlen("RegExp");

	bool is_python = starts_with(name, PYTHON_PREFIX);
	const char *function = is_python ? name + strlen(PYTHON_PREFIX) : skip_v8_kind(name);
	const char *path = find_path(function);
	const char *end = path ? end_of_function(function, path, function > name) : NULL;
	const char *colon = is_python ? strchr(function, ':') : NULL;

	return colon && (!end || colon < end) ? colon : end;
}

const char *frame_function_after_file(const char *name)
{
	const char *end = name + strcspn(name, "`!:");

	/* DTrace puts a backtick after any program, and Ruby one before a method. */
	if (*end == '`')
		return end > name && end[-1] != ' ' ? end + 1 : NULL;

	const char *start = end;

	while (start > name && is_path_byte(start[-1]))
		start--;
	return *end && (is_name_byte(end[1]) || end[1] == '<') && !is_line_number(end) &&
			       frame_file_start(name) == name && has_extension(start, end)
		       ? end + 1
		       : NULL;
}
