#include "view/annotate/listing.h"

#include "base/text.h"
#include "view/core/json.h"

/* The width of the share, the samples and the address. */
#define FIGURES_WIDTH 28

static void print_source(const struct listing *listing, const struct instruction *instruction,
			 FILE *out)
{
	fprintf(out, "%*s// %s:%u%s%s\n", FIGURES_WIDTH, "",
		basename(listing_string(listing, instruction->file)), instruction->line,
		instruction->source ? "  " : "", listing_string(listing, instruction->source));
}

void listing_print_text(const struct hot_code *code, const struct listing *listing, FILE *out)
{
	const struct instruction *last = &(struct instruction){};

	fprintf(out, "# %s in %s, %lu sample%s\n%7s %7s %10s  %s\n", code->symbol, code->path,
		code->all.samples, plural(code->all.samples), "Share", "Samples",
		code->kind == FRAME_KERNEL ? "Offset" : "Address",
		code->kind == FRAME_KERNEL ? "" : "Instruction");
	vec_each(instruction, &listing->instructions) {
		if (instruction->line &&
		    (instruction->line != last->line || instruction->file != last->file))
			print_source(listing, instruction, out);
		if (instruction->amount.samples)
			fprintf(out, "%6.2f%% %7lu",
				100 * share_of(instruction->amount.weight, code->all.weight),
				instruction->amount.samples);
		else
			fprintf(out, "%15s", "");
		fprintf(out, " %10lx%s%s\n", instruction->address, instruction->text ? "  " : "",
			listing_string(listing, instruction->text));
		last = instruction;
	}
	fputs(code->kind == FRAME_KERNEL ? "# The kernel's code is not on disk. Its faddr2line "
					   "turns offsets into lines.\n"
					 : "# A sample usually lands on the instruction after the "
					   "one that was slow.\n",
	      out);
}

void listing_print_json(const struct hot_code *code, const struct listing *listing,
			const struct coverage *coverage, FILE *out)
{
	json_t *json = span_json(coverage->recorded), *rows = json_array();

	vec_each(instruction, &listing->instructions)
		json_array_append_new(
			rows,
			json_pack("{so so sI sI sf so so so}", "address",
				  json_sprintf("0x%lx", instruction->address), "instruction",
				  text_json(listing_string(listing, instruction->text)), "samples",
				  instruction->amount.samples, "weight", instruction->amount.weight,
				  "share", share_of(instruction->amount.weight, code->all.weight),
				  "file", text_json(listing_string(listing, instruction->file)),
				  "line",
				  instruction->line ? json_integer(instruction->line) : json_null(),
				  "source",
				  text_json(listing_string(listing, instruction->source))));
	json_object_update_new(
		json, json_pack("{ss ss so sI sI so}", "symbol", code->symbol, "path", code->path,
				"build_id", text_json(code->build_id), "samples", code->all.samples,
				"weight", code->all.weight, "rows", rows));
	print_json(json, out);
}
