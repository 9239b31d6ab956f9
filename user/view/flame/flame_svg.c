/*
 * Writes a flame graph as SVG. The picture is complete without its script, so it also works where
 * scripts do not run. Names are written only as XML text, and the script reads them only as text.
 */
#include "view/flame/flame.h"

#include <math.h>

#include "base/text.h"
#include "view/core/caveats.h"
#include "view/core/figures.h"
#include "view/core/name_fit.h"
#include "view/flame/style.h"

#define MARGIN 10
#define PADDING 3
#define ROW_HEIGHT 17
#define LINE_HEIGHT 16
#define HEADER_HEIGHT 76
#define FOOTER_HEIGHT 32
#define CHARACTER_WIDTH 7.3
#define LEGEND_WIDTH 83

/* These replace "%.2f", which would take a third of the time for a large graph. */
#define TWO_PLACES "%ld.%02ld"
#define IN_TWO_PLACES(value) lround(100 * (value)) / 100, lround(100 * (value)) % 100

extern const char flame_script[];
__asm__(".pushsection .rodata\n"
	"flame_script: .incbin \"user/view/flame/label.js\"\n"
	".incbin \"user/view/flame/flame.js\"\n"
	".byte 0\n"
	".popsection");

struct legend_entry {
	const char *label;
	struct colour colour;
};

static void print_xml(const char *text, size_t length, FILE *out)
{
	for (size_t i = 0; i < length; i++) {
		if (strchr("<>&\"'", text[i]))
			fprintf(out, "&#%d;", text[i]);
		else
			fputc(text[i], out);
	}
}

static void print_text(const char *class, unsigned y, const char *text, FILE *out)
{
	char safe[PATH_MAX];

	fprintf(out, "<text class=\"%s\" x=\"%d\" y=\"%u\">", class, MARGIN, y);
	print_xml(safe, text_escape(safe, sizeof(safe), text, strlen(text)), out);
	fputs("</text>\n", out);
}

static void print_label(const struct tree_row *row, double width, FILE *out)
{
	autofree char *label =
		name_fit(row->name, row->kind, (int)((width - 2 * PADDING) / CHARACTER_WIDTH));

	print_xml(label, strlen(label), out);
}

/* This and print_figures() write the figures of a frame's tooltip, and return its colour. */
static struct colour print_change(const struct flame *flame, const struct tree_row *row, FILE *out)
{
	const struct diff_view *view = flame->diff;
	struct change change = diff_change_of(view->diff, flame->tree, row);

	fprintf(out, "%s to %s ", figure_text(change.values[SIDE_BASE] * view->scale).text,
		figure_text(change.values[SIDE_NEW] * view->scale).text);
	print_xml(view->unit, strlen(view->unit), out);
	fprintf(out, " (%s%s)", diff_change_text(view, &change).text,
		change.is_beyond_noise ? "" : ", within noise");
	return change_colour(
		change.is_beyond_noise ? change.values[SIDE_NEW] / change.values[SIDE_BASE] : 1);
}

static struct colour print_figures(const struct flame *flame, const struct tree_row *row, FILE *out)
{
	uint64_t all = flame->totals->all.weight;
	struct short_text weight = weight_text(row->total.weight, flame->weight);
	struct counter_figure ipc =
		flame->by_ipc
			? counter_figure(counter_sums_ipc(&flame->tree->counters), row->number)
			: (struct counter_figure){ NAN };

	fprintf(out, TWO_PLACES "%%, %lu sample%s",
		IN_TWO_PLACES(100 * share_of(row->total.weight, all)), row->total.samples,
		plural(row->total.samples));
	if (!streq(flame->weight, WEIGHT_SAMPLES)) {
		fputs(", ", out);
		print_xml(weight.text, strlen(weight.text), out);
	}
	if (!isnan(ipc.value))
		fprintf(out, ", IPC %.2f%s", ipc.value,
			ipc.is_mixed ? " (mixed with other threads)" : "");
	if (!flame->hangs_down)
		fprintf(out, ", self " TWO_PLACES "%%",
			IN_TWO_PLACES(100 * share_of(row->self.weight, all)));
	if (flame_is_of_wall_time(flame)) {
		fprintf(out, ", %.0f%% of it blocked, %.0f%% idle",
			100 * share_of(row->waited.blocked, row->total.weight),
			100 * share_of(row->waited.idle, row->total.weight));
		return wall_colour(row->total.weight, row->waited);
	}
	return flame->by_ipc ? ipc_colour(ipc.is_mixed ? NAN : ipc.value)
			     : function_colour(row->kind, row->name);
}

static void print_frame(const struct flame *flame, const struct tree_row *row, unsigned y,
			FILE *out)
{
	uint64_t all = flame->totals->all.weight;
	double scale = flame->width - 2.0 * MARGIN, share = share_of(row->total.weight, all);
	double x = MARGIN + scale * share_of(row->offset, all);

	fprintf(out, "<g class=\"%s\" data-span=\"%lu %lu %u\"><title>", frame_kind_word(row->kind),
		row->offset, row->total.weight, row->depth);
	print_xml(row->name, strlen(row->name), out);
	fputc('\n', out);

	struct colour colour = (flame->diff ? print_change : print_figures)(flame, row, out);

	fprintf(out, ", %s", frame_kind_word(row->kind));
	if (row->dso && *row->dso) {
		fputs(", ", out);
		print_xml(row->dso, strlen(row->dso), out);
	}
	fputs("</title>", out);
	fprintf(out,
		"<rect x=\"" TWO_PLACES "\" y=\"%u\" width=\"" TWO_PLACES "\" height=\"%d\" "
		"fill=\"hsl(%d,%d%%,%d%%)\"/><text x=\"" TWO_PLACES "\" y=\"%u\">",
		IN_TWO_PLACES(x), y, IN_TWO_PLACES(scale * share), ROW_HEIGHT - 1, colour.hue,
		colour.saturation, colour.lightness, IN_TWO_PLACES(x + PADDING), y + 12);
	print_label(row, scale * share, out);
	fputs("</text></g>\n", out);
}

static void print_legend(const struct legend_entry *entries, size_t count, FILE *out)
{
	for (size_t i = 0; i < count; i++) {
		struct colour colour = entries[i].colour;
		size_t x = MARGIN + i * LEGEND_WIDTH;

		fprintf(out,
			"<rect x=\"%zu\" y=\"51\" width=\"10\" height=\"10\" "
			"fill=\"hsl(%d,%d%%,%d%%)\"/><text class=\"facts\" x=\"%zu\" "
			"y=\"60\">%s</text>\n",
			x, colour.hue, colour.saturation, colour.lightness, x + 14,
			entries[i].label);
	}
}

static void print_diff_facts(const struct flame *flame, FILE *out)
{
	autofree char *base = diff_side_text(flame->diff, SIDE_BASE);
	autofree char *new = diff_side_text(flame->diff, SIDE_NEW);
	autofree char *facts = must_asprintf("%s; %s", base, new);
	const struct legend_entry changes[] = {
		{ "halved", change_colour(0.5) },  { "less", change_colour(0.8) },
		{ "no change", change_colour(1) }, { "more", change_colour(1.25) },
		{ "doubled", change_colour(2) },
	};

	print_text("facts", 42, facts, out);
	print_legend(changes, ARRAY_SIZE(changes), out);
}

static void print_facts(const struct flame *flame, FILE *out)
{
	const struct totals *totals = flame->totals;
	autofree char *span = span_text(totals->coverage.recorded);
	autofree char *facts = must_asprintf("%s, %lu samples, %s", span, totals->all.samples,
					     weight_text(totals->all.weight, flame->weight).text);
	const struct legend_entry ipcs[] = {
		{ "IPC 0.25", ipc_colour(0.25) }, { "0.5", ipc_colour(0.5) },
		{ "1", ipc_colour(1) },		  { "2", ipc_colour(2) },
		{ "4", ipc_colour(4) },		  { "n/a or mixed", ipc_colour(NAN) },
	};
	const struct legend_entry states[] = {
		{ "running", wall_colour(1, (struct waited){}) },
		{ "blocked", wall_colour(1, (struct waited){ .blocked = 1 }) },
		{ "idle", wall_colour(1, (struct waited){ .idle = 1 }) },
	};
	struct legend_entry kinds[FRAME_KIND_COUNT];

	for (int kind = 0; kind < FRAME_KIND_COUNT; kind++)
		kinds[kind] = (struct legend_entry){ kind == FRAME_JIT ? "JIT, scripts"
								       : frame_kind_word(kind),
						     kind_colour(kind) };
	print_text("facts", 42, facts, out);
	if (flame_is_of_wall_time(flame))
		print_legend(states, ARRAY_SIZE(states), out);
	else if (flame->by_ipc)
		print_legend(ipcs, ARRAY_SIZE(ipcs), out);
	else
		print_legend(kinds,
			     weight_has_waits(flame->weight) ? FRAME_KIND_COUNT : FRAME_BLOCKED,
			     out);
}

static void print_header(const struct flame *flame, const name_vec *caveats, FILE *out)
{
	unsigned y = HEADER_HEIGHT;

	print_text("title", 24, flame->title, out);
	(flame->diff ? print_diff_facts : print_facts)(flame, out);
	vec_each(caveat, caveats) {
		print_text("caveat", y + 2, *caveat, out);
		y += LINE_HEIGHT;
	}
	fprintf(out,
		"<text id=\"search\" class=\"button\" x=\"%u\" y=\"24\">Search (/)</text>\n"
		"<text id=\"reset\" class=\"button\" x=\"%u\" y=\"24\" visibility=\"hidden\">Reset "
		"(Esc)</text>\n"
		"<text id=\"matched\" class=\"facts\" x=\"%u\" y=\"42\" "
		"text-anchor=\"end\"></text>\n",
		flame->width - MARGIN, flame->width - MARGIN - 100, flame->width - MARGIN);
}

/* An SVG cannot run modules, so they become one script, without the lines that tie them. */
static void print_script(FILE *out)
{
	autofree char *modules = must_strdup(flame_script);

	fputs("<script><![CDATA[\n\"use strict\";\n", out);
	for (char *rest = modules, *line; (line = strsep(&rest, "\n"));)
		if (!starts_with(line, "import {") && !starts_with(line, "export {"))
			fprintf(out, "%s\n", line);
	fputs("]]></script>\n", out);
}

static void print_picture(const struct flame *flame, FILE *out)
{
	CLEANUP(name_vec_free)
	name_vec caveats = flame->diff ? diff_caveats(flame->diff)
				       : caveats_list(flame->totals, flame->weight);
	unsigned top = HEADER_HEIGHT + caveats.len * LINE_HEIGHT;
	unsigned bottom = top + flame->tree->depth_count * ROW_HEIGHT;

	fprintf(out,
		"<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%u\" height=\"%u\" viewBox=\"0 "
		"0 %u %u\" id=\"picture\" data-total=\"%lu\">\n"
		"<style>text{font:12px sans-serif;fill:#1c1917} "
		".title{font-size:17px;font-weight:600}\n"
		".facts{fill:#57534e} .caveat{fill:#b42318} "
		".button{fill:#1d4ed8;text-anchor:end;cursor:pointer}\n"
		"#frames text{font-family:monospace;pointer-events:none} #frames "
		"g{cursor:pointer}\n"
		"#frames g:hover rect{stroke:#1c1917} .match rect{fill:#e879f9} "
		".ancestor{opacity:.55} .hidden{display:none}</style>\n"
		"<rect width=\"100%%\" height=\"100%%\" fill=\"#fafaf9\"/>\n",
		flame->width, bottom + FOOTER_HEIGHT, flame->width, bottom + FOOTER_HEIGHT,
		flame->totals->all.weight);
	print_header(flame, &caveats, out);
	fputs("<g id=\"frames\">\n", out);
	call_tree_each(row, flame->tree)
		print_frame(flame, row,
			    flame->hangs_down ? top + row->depth * ROW_HEIGHT
					      : bottom - (row->depth + 1) * ROW_HEIGHT,
			    out);
	fprintf(out, "</g>\n<text id=\"details\" x=\"%d\" y=\"%u\"></text>\n", MARGIN, bottom + 19);
	print_script(out);
	fputs("</svg>\n", out);
}

void flame_print_svg(const struct flame *flame, FILE *out)
{
	fputs("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n", out);
	print_picture(flame, out);
}

void flame_print_html(const struct flame *flame, FILE *out)
{
	char title[PATH_MAX];

	fputs("<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
	      "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
	      "style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n"
	      "<style>body{margin:0;background:#fafaf9} #picture{width:100%;height:auto}</style>\n"
	      "<title>",
	      out);
	print_xml(title, text_escape(title, sizeof(title), flame->title, strlen(flame->title)),
		  out);
	fputs("</title></head><body>\n", out);
	print_picture(flame, out);
	fputs("</body></html>\n", out);
}
