#include "symbolizer/elf/dwarf_names.h"

#include <dwarf.h>

#include "base/text.h"

#define MAX_REFERENCES 16
#define MAX_SCOPES 64

/* The bytes that a member and its children take up, counted from the entry of its scope. */
struct extent {
	uint32_t start, end;
};

typedef VEC(struct extent) extent_vec;

void dwarf_names_free(struct dwarf_names *names)
{
	extent_vec *members;

	idmap_each(members, &names->scopes) {
		vec_free(members);
		free(members);
	}
	idmap_free(&names->scopes);
	idmap_free(&names->known);
}

const char *dwarf_text(Dwarf_Die *die, unsigned attribute)
{
	Dwarf_Attribute found;

	return dwarf_formstring(dwarf_attr_integrate(die, attribute, &found));
}

const char *dwarf_linkage_name(Dwarf_Die *function)
{
	return dwarf_text(function, DW_AT_linkage_name)
		       ?: dwarf_text(function, DW_AT_MIPS_linkage_name);
}

/* Follows references back to the first declaration, which is the only one inside its scope. */
static Dwarf_Die declaration_of(Dwarf_Die die)
{
	for (int i = 0; i < MAX_REFERENCES; i++) {
		Dwarf_Attribute found;
		Dwarf_Die earlier;

		if (!dwarf_formref_die(dwarf_attr(&die, DW_AT_abstract_origin, &found) ?:
				       dwarf_attr(&die, DW_AT_specification, &found) ?:
				       dwarf_attr(&die, DW_AT_signature, &found),
				       &earlier))
			break;
		die = earlier;
	}
	return die;
}

static uint32_t distance(const Dwarf_Die *scope, const Dwarf_Die *member)
{
	return (const char *)member->addr - (const char *)scope->addr;
}

static const extent_vec *members_of(struct dwarf_names *names, Dwarf_Die *scope)
{
	extent_vec *members = idmap_get(&names->scopes, (uintptr_t)scope->addr);
	Dwarf_Die member, next;

	if (members)
		return members;
	members = must_calloc(1, sizeof(*members));
	idmap_put(&names->scopes, (uintptr_t)scope->addr, members);
	for (bool is_over = dwarf_child(scope, &member); !is_over; member = next) {
		is_over = dwarf_siblingof(&member, &next);
		if (dwarf_haschildren(&member) > 0)
			vec_push(members,
				 (struct extent){ distance(scope, &member),
						  is_over ? UINT32_MAX : distance(scope, &next) });
	}
	return members;
}

static int compare_to_extent(const void *offset, const void *extent)
{
	const struct extent *member = extent;

	return *(const uint32_t *)offset <= member->start
		       ? -1
		       : *(const uint32_t *)offset >= member->end;
}

static bool is_scope(int tag)
{
	return tag == DW_TAG_namespace || tag == DW_TAG_class_type ||
	       tag == DW_TAG_structure_type || tag == DW_TAG_union_type ||
	       tag == DW_TAG_enumeration_type || tag == DW_TAG_subprogram ||
	       tag == DW_TAG_inlined_subroutine;
}

/*
 * Finds the innermost scope around an entry. Entries have no links to their parents, and
 * dwarf_getscopes_die() is too slow because it reads the whole unit.
 */
static bool find_scope(struct dwarf_names *names, Dwarf_Die *die, Dwarf_Die *scope)
{
	bool is_found = false;
	Dwarf_Die at;

	if (!dwarf_diecu(die, &at, NULL, NULL))
		return false;
	for (int depth = 0; depth < MAX_SCOPES; depth++) {
		const extent_vec *members = members_of(names, &at);
		const struct extent *around =
			members->len ? bsearch(&(uint32_t){ distance(&at, die) }, members->at,
					       members->len, sizeof(*around), compare_to_extent)
				     : NULL;

		if (!around || !dwarf_die_addr_die(dwarf_cu_getdwarf(die->cu),
						   (char *)at.addr + around->start, &at))
			break;
		if (is_scope(dwarf_tag(&at))) {
			*scope = at;
			is_found = true;
		}
	}
	return is_found;
}

static bool is_function(Dwarf_Die *die)
{
	return dwarf_tag(die) == DW_TAG_subprogram || dwarf_tag(die) == DW_TAG_inlined_subroutine;
}

static bool is_closure(Dwarf_Die *type)
{
	Dwarf_Die member;

	for (bool is_over = dwarf_child(type, &member); !is_over;
	     is_over = dwarf_siblingof(&member, &member))
		if (dwarf_hasattr(&member, DW_AT_artificial) &&
		    starts_with(dwarf_diename(&member) ?: "", "operator()"))
			return true;
	return false;
}

/* A symbol tells lambdas apart by a number, which DWARF lacks. Line and column serve instead. */
static void append_own_name(struct buf *text, Dwarf_Die *die)
{
	const char *name = dwarf_diename(die);
	int line = 0, column = 0;

	if (name || is_function(die)) {
		buf_add_text(text, name ?: "[unknown]");
	} else if (dwarf_tag(die) == DW_TAG_namespace) {
		buf_add_text(text, "(anonymous namespace)");
	} else {
		dwarf_decl_line(die, &line);
		dwarf_decl_column(die, &column);
		buf_printf(text, "{%s at %d:%d}", is_closure(die) ? "lambda" : "unnamed type", line,
			   column);
	}
}

/*
 * The symbols of C's nested functions and of `extern "C"` functions name no scope, so neither do
 * the names that are built here.
 */
static bool ignores_scope(Dwarf_Die *die, Dwarf_Die *scope)
{
	return is_function(die) && (is_function(scope) || (dwarf_tag(scope) == DW_TAG_namespace &&
							   dwarf_hasattr(die, DW_AT_external) &&
							   !strchr(dwarf_diename(die) ?: "", '<')));
}

static void append_name(struct dwarf_names *names, struct buf *text, Dwarf_Die *die, int depth)
{
	const char *linkage_name = is_function(die) ? dwarf_linkage_name(die) : NULL;
	Dwarf_Die declaration = declaration_of(*die), scope;

	if (linkage_name) {
		autofree char *demangled = demangle(linkage_name);

		buf_add_text(text, demangled);
		return;
	}
	if (depth < MAX_SCOPES && find_scope(names, &declaration, &scope) &&
	    !ignores_scope(&declaration, &scope)) {
		append_name(names, text, &scope, depth + 1);
		buf_add_text(text, "::");
	}
	append_own_name(text, &declaration);
}

uint32_t dwarf_function_name(struct dwarf_names *names, Dwarf_Die *function)
{
	/* Many units share one linkage name, and many calls share one declaration. */
	uintptr_t key = (uintptr_t)dwarf_linkage_name(function)
				?: (uintptr_t)declaration_of(*function).addr;
	uintptr_t offset_plus_one = (uintptr_t)idmap_get(&names->known, key);

	if (!offset_plus_one) {
		autobuf struct buf text = {};

		append_name(names, &text, function, 0);
		offset_plus_one = builder_string(names->builder, text.at) + (uintptr_t)1;
		idmap_put(&names->known, key, (void *)offset_plus_one);
	}
	return offset_plus_one - 1;
}
