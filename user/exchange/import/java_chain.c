#include "exchange/import/java_chain.h"

#include "base/text.h"

#define ARROW "->"

/*
 * A Java method is written with its class. That tells it apart from the two halves of
 * "Ptr::operator->()", "decltype(a.b->c.d)", PHP's "Cart->total" and Scheme's "string->list".
 */
static bool is_method(const char *name, const char *end)
{
	bool has_class = false;
	int depth = 0;

	for (const char *at = name; at < end; at++) {
		depth += !!strchr("(<", *at) - !!strchr(")>", *at);
		if (depth < 0 || (!depth && strchr(" \\*&^|{", *at)))
			return false;
		has_class |= at > name && at + 1 < end && (*at == '.' || starts_with(at, "::"));
	}
	return has_class && !depth;
}

static bool is_chain(const char *name)
{
	if (strstr(name, "operator" ARROW))
		return false;
	for (const char *arrow; (arrow = strstr(name, ARROW)); name = arrow + strlen(ARROW))
		if (!is_method(name, arrow))
			return false;
	return is_method(name, name + strlen(name));
}

void java_chain_add(struct imported *imported, struct lines *lines, char *name,
		    enum frame_kind kind, uint32_t module)
{
	if (kind != FRAME_KERNEL && strstr(name, ARROW) && is_chain(name)) {
		for (char *arrow; (arrow = strstr(name, ARROW)); name = arrow + strlen(ARROW)) {
			*arrow = '\0';
			imported_add_frame(imported, lines, name, kind, module);
			kind = FRAME_INLINED;
		}
	}
	imported_add_frame(imported, lines, name, kind, module);
}
