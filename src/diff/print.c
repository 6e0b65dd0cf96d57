#include "diff/print.h"

#include <math.h>

#include "gate/match.h"
#include "output/grid.h"

#define NAME_WIDTH 20
#define LEAST_SHOWN_PERCENT 0.05

static const char *const side_names[GS_SIDES] = { "old", "new" };

static struct gs_text format_side(const struct gs_difference *difference, enum gs_side side,
				  unsigned run_count)
{
	const struct gs_spread *spread = &difference->sides[side];
	const double furthest = fmax(spread->max - spread->mean, spread->mean - spread->min);
	struct gs_text result = { "" };

	if (!spread->runs)
		return (struct gs_text){ "-" };
	gs_append(result.text, sizeof(result.text), "%s%s", difference->is_estimate ? "~" : "",
		  gs_format_field(difference->field, spread->mean).text);
	if (spread->runs > 1)
		gs_append(result.text, sizeof(result.text), " \u00b1%.1f%%",
			  furthest == 0 ? 0 : 100 * furthest / fabs(spread->mean));
	if (spread->runs < run_count)
		gs_append(result.text, sizeof(result.text), " (%u of %u)", spread->runs, run_count);
	return result;
}

/* Short enough for a table, and still a name that --fail-if takes. */
static struct gs_text format_field_name(const char *field)
{
	const char *last = strrchr(field, '.');
	struct gs_text result = gs_format_name(field, GS_FLAT_NAME_BYTES);

	if (last && !strcmp(last, ".value"))
		result.text[strlen(result.text) - strlen(last)] = '\0';
	return result;
}

static bool add_change(struct gs_grid *grid, const struct gs_difference *difference)
{
	const bool is_doubtful = fabs(difference->percent) >= LEAST_SHOWN_PERCENT &&
				 gs_difference_has_spread(difference) &&
				 gs_difference_overlaps(difference);

	if (isnan(difference->change))
		gs_grid_add(grid, "-");
	else if (fabs(difference->percent) < LEAST_SHOWN_PERCENT)
		gs_grid_add(grid, difference->change == 0 ? "0%%" : "0.0%%");
	else if (isinf(difference->percent))
		gs_grid_add(grid, "from 0");
	else
		gs_grid_add(grid, is_doubtful ? "(%+.1f%%)" : "%+.1f%%", difference->percent);
	return is_doubtful;
}

static void add_label(struct gs_grid *grid, const struct gs_program *program)
{
	const struct gs_text name =
		gs_format_name(program->name[0] ? program->name : NULL, NAME_WIDTH);

	if (program->device)
		gs_grid_add(grid, "%s, GPU %u", name.text, program->device);
	else
		gs_grid_add(grid, "%s", name.text);
}

void gs_print_comparison(const struct gs_comparison *comparison, FILE *file)
{
	static const char *const titles[] = { "PROCESS", "FIELD", "OLD", "NEW", "CHANGE" };
	struct gs_grid grid = { .columns = GS_COUNT_OF(titles),
				.label_columns = 2,
				.left_aligned = 3 };
	const unsigned *counts = comparison->run_counts;
	const struct gs_program *previous = NULL;
	bool any_doubtful = false, any_estimate = false;

	fprintf(file, "%u old run%s against %u new\n", counts[GS_OLD_SIDE],
		counts[GS_OLD_SIDE] == 1 ? "" : "s", counts[GS_NEW_SIDE]);
	if (!comparison->differences.count) {
		fputs("\nNo GPU work was seen.\n", file);
		return;
	}
	for (size_t i = 0; i < GS_COUNT_OF(titles); i++)
		gs_grid_add(&grid, "%s", titles[i]);
	GS_FOR_EACH(difference, &comparison->differences) {
		if (difference->program == previous)
			gs_grid_add(&grid, "%s", "");
		else
			add_label(&grid, previous = difference->program);
		gs_grid_add(&grid, "%s", format_field_name(difference->field).text);
		for (enum gs_side side = GS_OLD_SIDE; side < GS_SIDES; side++)
			gs_grid_add(&grid, "%s", format_side(difference, side, counts[side]).text);
		any_doubtful |= add_change(&grid, difference);
		any_estimate |= difference->is_estimate;
	}
	gs_grid_print(&grid, file);
	if (comparison->runs.count > GS_SIDES)
		fputs("\n\u00b1 how far the furthest run is from the mean\n", file);
	else if (any_estimate)
		fputc('\n', file);
	if (any_doubtful)
		fputs("() the old and the new runs overlap, so this may be chance\n", file);
	if (any_estimate)
		fputs("~ estimated from GPU-wide counts\n", file);
}

static void write_difference(struct gs_writer *writer, const struct gs_difference *difference)
{
	const char *ranges = gs_difference_overlaps(difference) ? "overlapping" : "apart";

	gs_write_record(writer, "change");
	gs_write_number(writer, "device", difference->program->device);
	gs_write_string(writer, "name", difference->program->name);
	gs_write_string(writer, "field", difference->field);
	for (enum gs_side side = GS_OLD_SIDE; side < GS_SIDES; side++) {
		gs_write_object(writer, side_names[side]);
		gs_write_number(writer, "runs", difference->sides[side].runs);
		gs_write_real(writer, "mean", difference->sides[side].mean);
		gs_write_real(writer, "min", difference->sides[side].min);
		gs_write_real(writer, "max", difference->sides[side].max);
		gs_write_end(writer);
	}
	gs_write_real(writer, "change", difference->change);
	gs_write_real(writer, "percent", difference->percent);
	gs_write_string(writer, "ranges", gs_difference_has_spread(difference) ? ranges : NULL);
	gs_write_end(writer);
}

static void write_head(struct gs_writer *writer, const struct gs_comparison *comparison)
{
	gs_write_record(writer, "comparison");
	for (enum gs_side side = GS_OLD_SIDE; side < GS_SIDES; side++) {
		gs_write_list(writer, side_names[side]);
		GS_FOR_EACH(run, &comparison->runs)
			if (run->side == side)
				gs_write_string(writer, NULL, run->path);
		gs_write_end(writer);
	}
	gs_write_list(writer, "warnings");
	GS_FOR_EACH(warning, &comparison->warnings)
		gs_write_string(writer, NULL, warning->text);
	gs_write_end(writer);
	gs_write_end(writer);
}

void gs_write_comparison(const struct gs_comparison *comparison, FILE *file, enum gs_syntax syntax)
{
	struct gs_writer writer = { .file = file, .syntax = syntax };

	if (syntax == GS_JSON)
		write_head(&writer, comparison);
	else
		write_difference(&(struct gs_writer){ .file = file, .syntax = GS_CSV_HEADER },
				 &(struct gs_difference){ .program = &(struct gs_program){ 0 } });
	GS_FOR_EACH(difference, &comparison->differences)
		write_difference(&writer, difference);
}
