#include "cli/flame_output.h"

#include "analysis/stacks/search.h"
#include "cli/output.h"

/* Browsers grow slow past this many boxes. The narrowest are left out. */
#define DEFAULT_FRAMES 30000
#define DEFAULT_WIDTH 1200
#define MIN_WIDTH 600
#define MAX_WIDTH 20000

enum flame_format {
	FORMAT_SVG,
	FORMAT_HTML,
	FORMAT_JSON,
};

static const char *const formats[] = { "svg", "html", "json" };

void flame_output_init(struct flame_output *output, const char *title)
{
	*output = (struct flame_output){
		.title = title,
		.width = DEFAULT_WIDTH,
		.frames = DEFAULT_FRAMES,
		.format = { formats, ARRAY_SIZE(formats) },
		.flags = {
			{ "title", 0, "TEXT", flag_text, &output->title, "the heading" },
			{ "width", 0, "PIXELS", flag_count, &output->width,
			  "the picture's width (default 1200)" },
			{ "reverse", 0, NULL, flag_true, &output->is_reversed,
			  "start from where the samples landed, and go to the callers" },
			{ "format", 0, "FORMAT", flag_choice, &output->format,
			  "svg, html or json (default: by the file's name)" },
			{ "frames", 0, "N", flag_count, &output->frames,
			  "keep the N widest frames; 0 for all (default 30000)" },
			{ "search", 0, "TEXT", flag_text, &output->search,
			  "in JSON, add the share of the functions with this in their names, or this ID" },
		},
	};
}

static enum flame_format format_of(const struct flame_output *output)
{
	if (output->format.was_given)
		return output->format.chosen;
	if (output_has_extension(output->path, ".json"))
		return FORMAT_JSON;
	return output_has_extension(output->path, ".html") ||
			       output_has_extension(output->path, ".htm")
		       ? FORMAT_HTML
		       : FORMAT_SVG;
}

void flame_output_check(const struct flame_output *output, const struct usage *usage)
{
	if (output->width < MIN_WIDTH || output->width > MAX_WIDTH)
		usage_error(usage, "--width must be from %d to %d", MIN_WIDTH, MAX_WIDTH);
	if (output->search && format_of(output) != FORMAT_JSON)
		usage_error(usage, "--search goes with --format json. In a picture, press /");
}

int flame_output_write(const struct flame_output *output, struct flame *flame)
{
	static void (*const printers[])(const struct flame *, FILE *) = { flame_print_svg,
									  flame_print_html,
									  flame_print_json };
	CLEANUP(call_tree_free) struct call_tree tree = {};
	FILE *out = output_open(output->path);
	struct amount matched = {};

	if (!out)
		return EXIT_FAILURE;
	if (output->search)
		matched = search_stacks(flame->totals, flame->diff, output->search);
	call_tree_compute(flame->totals,
			  &(struct tree_request){ .towards_callers = output->is_reversed,
						  .by_dso = !flame->diff,
						  .joins_unnamed = flame->diff,
						  .by_name = true,
						  .max_rows = output->frames },
			  &tree);
	flame->tree = &tree;
	flame->title = output->title;
	flame->width = output->width;
	flame->hangs_down = output->is_reversed;
	flame->matched = output->search ? &matched : NULL;
	printers[format_of(output)](flame, out);
	flame->matched = NULL;
	flame->tree = NULL;
	return output_close(out, output->path);
}
