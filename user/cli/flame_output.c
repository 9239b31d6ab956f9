#include "cli/flame_output.h"

#include "cli/reading.h"

/* Browsers grow slow past this many boxes. The narrowest are left out. */
#define MAX_FRAMES 30000
#define DEFAULT_WIDTH 1200
#define MIN_WIDTH 600
#define MAX_WIDTH 20000

static const char *const formats[] = { "svg", "html" };

void flame_output_init(struct flame_output *output, const char *title)
{
	*output = (struct flame_output){
		.title = title,
		.width = DEFAULT_WIDTH,
		.format = { formats, ARRAY_SIZE(formats) },
		.flags = {
			{ "title", 0, "TEXT", flag_text, &output->title, "the heading" },
			{ "width", 0, "PIXELS", flag_count, &output->width,
			  "the picture's width (default 1200)" },
			{ "reverse", 0, NULL, flag_true, &output->is_reversed,
			  "start from where the samples landed, and go to the callers" },
			{ "format", 0, "FORMAT", flag_choice, &output->format,
			  "svg or html (default: by the file's name)" },
		},
	};
}

void flame_output_check(const struct flame_output *output, const struct usage *usage)
{
	if (output->width < MIN_WIDTH || output->width > MAX_WIDTH)
		usage_error(usage, "--width must be from %d to %d", MIN_WIDTH, MAX_WIDTH);
}

int flame_output_write(const struct flame_output *output, struct flame *flame)
{
	CLEANUP(call_tree_free) struct call_tree tree = {};
	FILE *out = output_open(output->path);
	bool is_html = output->format.was_given
			       ? output->format.chosen
			       : output_has_extension(output->path, ".html") ||
					 output_has_extension(output->path, ".htm");

	if (!out)
		return EXIT_FAILURE;
	call_tree_compute(flame->totals,
			  &(struct tree_request){ .towards_callers = output->is_reversed,
						  .joins_unnamed = flame->diff,
						  .by_name = true,
						  .max_rows = MAX_FRAMES },
			  &tree);
	flame->tree = &tree;
	flame->title = output->title;
	flame->width = output->width;
	flame->hangs_down = output->is_reversed;
	(is_html ? flame_print_html : flame_print_svg)(flame, out);
	flame->tree = NULL;
	return output_close(out, output->path);
}
