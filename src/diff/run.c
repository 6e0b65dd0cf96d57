#include "diff/run.h"

static struct gs_program program_of(const struct gs_row *row)
{
	struct gs_program program = { .device = row->device->id };

	GS_COPY_TEXT(program.name, gs_owner_label(&row->owner) ?: "");
	return program;
}

static void add_time_per_job(gs_flat_record *record, const struct gs_tally *tally)
{
	const uint64_t timed_jobs = tally->jobs - tally->untimed_jobs;

	GS_PUSH(record, ((struct gs_flat_field){ .name = GS_PER_JOB_FIELD,
						 .is_null = !timed_jobs,
						 .number = (double)tally->gpu_ns /
							   (double)(timed_jobs ?: 1) }));
}

static void keep_program(struct gs_run *run, const struct gs_report *report,
			 const struct gs_row_set *rows, const struct gs_row *first)
{
	struct gs_program_totals totals = { .program = program_of(first) };
	struct gs_writer writer = gs_flat_writer(&totals.record);
	struct gs_row sum = { .device = first->device, .owner = first->owner };
	GS_VECTOR(struct gs_context *) contexts = { 0 };

	GS_FOR_EACH(row, &rows->processes) {
		const struct gs_program program = program_of(row);

		if (!gs_same_program(&program, &totals.program))
			continue;
		/* What belongs to one process, such as its peak of memory, does not add up. */
		if (row != first)
			sum.owner = (struct gs_owner){ 0 };
		for (size_t i = 0; i < row->context_count; i++)
			GS_PUSH(&contexts, row->contexts[i]);
		gs_usage_merge(&sum.usage, &row->usage);
	}
	sum.contexts = contexts.items;
	sum.context_count = contexts.count;
	gs_write_row(&writer, report, &sum, GS_BY_PROCESS);
	add_time_per_job(&totals.record, &sum.usage.all);
	GS_PUSH(&run->programs, totals);
	gs_usage_free(&sum.usage);
	free(contexts.items);
}

void gs_run_keep(struct gs_run *run, const struct gs_output *finished)
{
	const struct gs_report *report = finished->report;
	struct gs_writer writer = gs_flat_writer(&run->session);
	struct gs_row_set rows;

	gs_write_session(&writer, report);
	writer = gs_flat_writer(&run->summary);
	gs_write_summary(&writer, report);
	gs_blank_record(&run->blank_process, GS_OF_PROCESS, report);
	add_time_per_job(&run->blank_process, &(struct gs_tally){ 0 });
	for (unsigned i = 0; i < report->model->device_count; i++)
		run->counts_by_job |= report->model->devices[i].counts_by_job;
	gs_rows_collect(&rows, finished);
	GS_FOR_EACH(row, &rows.processes) {
		const struct gs_program program = program_of(row);

		if (!gs_run_record_of(run, &program))
			keep_program(run, report, &rows, row);
	}
	gs_rows_free(&rows);
}

const gs_flat_record *gs_run_record_of(const struct gs_run *run, const struct gs_program *program)
{
	if (!program)
		return &run->summary;
	GS_FOR_EACH(totals, &run->programs)
		if (gs_same_program(&totals->program, program))
			return &totals->record;
	return NULL;
}

void gs_run_free(struct gs_run *run)
{
	GS_FOR_EACH(totals, &run->programs)
		free(totals->record.items);
	free(run->programs.items);
	free(run->session.items);
	free(run->summary.items);
	free(run->blank_process.items);
}
