#include "output/list.h"

#include <inttypes.h>

#include "output/grid.h"
#include "output/records.h"
#include "output/text.h"

#define FORMULA_INDENT 4

static void print_counters(FILE *file, const struct gs_device *device, bool usual)
{
	struct gs_grid grid = { .columns = usual ? 4 : 3, .left_aligned = UINT32_MAX };

	gs_grid_add(&grid, usual ? "DEFAULT COUNTERS" : "OTHER COUNTERS");
	gs_grid_add(&grid, "BLOCK");
	gs_grid_add(&grid, "UNIT");
	if (usual)
		gs_grid_add(&grid, "MEANING");
	GS_FOR_EACH(counter, &device->counters) {
		if (usual != (counter->meaning[0] != '\0'))
			continue;
		gs_grid_add(&grid, "%s", counter->name);
		gs_grid_add(&grid, "%s", counter->block);
		gs_grid_add(&grid, "%s", counter->unit);
		if (usual)
			gs_grid_add(&grid, "%s", counter->meaning);
	}
	gs_grid_print(&grid, file);
}

static void print_metrics(FILE *file, const struct gs_device *device, bool usual)
{
	const char *heading = usual ? "\nDEFAULT METRICS\n" : "\nOTHER METRICS\n";

	GS_FOR_EACH(metric, &device->metrics) {
		if (usual != (metric->meaning[0] != '\0'))
			continue;
		fprintf(file, "%s%s (%s%s)%s%s\n", heading, metric->name, metric->unit,
			metric->whole_gpu_only ? ", whole GPU only" : "", usual ? ": " : "",
			metric->meaning);
		gs_print_wrapped(file, FORMULA_INDENT, metric->formula);
		heading = "";
	}
}

static void print_groups(FILE *file, const gs_group_list *groups)
{
	struct gs_grid grid = { .columns = 3, .left_aligned = 1 };

	gs_grid_add(&grid, "GROUP");
	gs_grid_add(&grid, "SLOTS");
	gs_grid_add(&grid, "IN USE");
	GS_FOR_EACH(group, groups) {
		gs_grid_add(&grid, "%s", group->name);
		gs_grid_add(&grid, "%" PRIu64, group->slots);
		gs_grid_add(&grid, "%" PRIu64, group->used_slots);
	}
	gs_grid_print(&grid, file);
}

void gs_list_as_table(FILE *file, const struct gs_device *device,
		      const struct gs_device_facts *facts, const gs_group_list *groups)
{
	fprintf(file, "GPU %u: %s%s%s, %s\nEngines:", device->id, gs_inert(device->model).text,
		device->model[0] ? " on " : "", gs_inert(device->driver).text, facts->node);
	for (unsigned i = 0; i < device->engine_count; i++)
		fprintf(file, "%s %s", i ? "," : "", gs_inert(device->engines[i].name).text);
	fputc('\n', file);
	if (groups->count)
		print_groups(file, groups);
	if (!device->counters.count)
		return;
	print_metrics(file, device, true);
	print_counters(file, device, true);
	print_metrics(file, device, false);
	print_counters(file, device, false);
}

static void write_counter(struct gs_writer *writer, unsigned device,
			  const struct gs_counter *counter)
{
	gs_write_record(writer, "counter");
	gs_write_number(writer, "device", device);
	gs_write_string(writer, "name", counter->name);
	gs_write_string(writer, "driver_name", counter->driver_name);
	gs_write_string(writer, "block", counter->block);
	gs_write_string(writer, "unit", counter->unit);
	gs_write_number(writer, "instances", counter->instances);
	gs_write_string(writer, "set", counter->meaning[0] ? "default" : NULL);
	gs_write_string(writer, "meaning", counter->meaning);
	gs_write_end(writer);
}

static void write_metric(struct gs_writer *writer, unsigned device, const struct gs_metric *metric)
{
	gs_write_record(writer, "metric");
	gs_write_number(writer, "device", device);
	gs_write_string(writer, "name", metric->name);
	gs_write_string(writer, "unit", metric->unit);
	gs_write_string(writer, "formula", metric->formula);
	gs_write_string(writer, "scope", metric->whole_gpu_only ? "gpu" : "any");
	gs_write_string(writer, "set", metric->meaning[0] ? "default" : NULL);
	gs_write_string(writer, "meaning", metric->meaning);
	gs_write_end(writer);
}

void gs_list_as_records(struct gs_writer *writer, const struct gs_device *device,
			const gs_group_list *groups)
{
	if (writer->syntax == GS_JSON) {
		gs_write_record(writer, "device");
		gs_write_device(writer, device);
		gs_write_end(writer);
		GS_FOR_EACH(group, groups) {
			gs_write_record(writer, "group");
			gs_write_number(writer, "device", device->id);
			gs_write_string(writer, "name", group->name);
			gs_write_number(writer, "slots", group->slots);
			gs_write_number(writer, "used_slots", group->used_slots);
			gs_write_end(writer);
		}
		GS_FOR_EACH(metric, &device->metrics)
			write_metric(writer, device->id, metric);
	}
	GS_FOR_EACH(counter, &device->counters)
		write_counter(writer, device->id, counter);
}

void gs_list_csv_header(FILE *file)
{
	write_counter(&(struct gs_writer){ .file = file, .syntax = GS_CSV_HEADER }, 0,
		      &(struct gs_counter){ 0 });
}
