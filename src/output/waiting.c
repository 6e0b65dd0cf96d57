#include "output/waiting.h"

#include "output/records.h"

/* CSV has the same columns in every row, so it gives only the longest. */
#define BLOCKERS_IN_CSV 3

static const char *const wait_names[GS_WAITS] = {
	[GS_WAIT_DEPENDENCY] = "dependency", [GS_WAIT_SCHEDULER] = "scheduler",
	[GS_WAIT_HARDWARE] = "hardware",     [GS_WAIT_PREEMPTED] = "preempted",
	[GS_WAIT_UNSPLIT] = "unsplit",
};

static void write_waits(struct gs_writer *writer, const uint64_t wait_ns[GS_WAITS])
{
	gs_write_object(writer, "wait_ns");
	for (unsigned i = 0; i < GS_WAITS; i++)
		gs_write_number(writer, wait_names[i], wait_ns[i]);
	gs_write_end(writer);
}

static void write_whose(struct gs_writer *writer, const struct gs_context *context)
{
	const struct gs_process *process = context ? context->owner.process : NULL;

	gs_write_id(writer, "pid", process ? process->pid : GS_UNKNOWN_ID);
	gs_write_string(writer, "comm", process ? process->comm : NULL);
	gs_write_number(writer, "context", context ? context->id : GS_UNKNOWN);
}

static void write_awaited(struct gs_writer *writer, struct gs_job_name awaited)
{
	gs_write_object(writer, "waited_for");
	gs_write_number(writer, "job", awaited.id ?: GS_UNKNOWN);
	write_whose(writer, awaited.context);
	gs_write_end(writer);
}

static void write_blocker(struct gs_writer *writer, const char *key, struct gs_blocker blocker)
{
	gs_write_object(writer, key);
	write_whose(writer, blocker.context);
	gs_write_figure(writer, "ns", gs_blocked_time(blocker));
	gs_write_number(writer, "max_ns", blocker.max_ns ?: GS_UNKNOWN);
	gs_write_end(writer);
}

void gs_write_slow_jobs(struct gs_writer *writer, const struct gs_row *row)
{
	GS_FOR_EACH(job, &row->usage.slowest) {
		gs_write_record(writer, "slow_job");
		gs_write_number(writer, "job", job->name.id);
		gs_write_number(writer, "device", row->device->id);
		write_whose(writer, job->name.context);
		gs_write_number(writer, "submit_ns", job->submit_ns);
		gs_write_number(writer, "latency_ns", job->latency_ns);
		gs_write_number(writer, "gpu_ns", job->gpu_ns);
		gs_write_string(writer, "timing", gs_timing_name(job->timing));
		gs_write_number(writer, "frequency_hz", job->hz);
		write_waits(writer, job->wait_ns);
		write_awaited(writer, job->awaited);
		write_blocker(writer, "top_blocker", job->blocker);
		gs_write_end(writer);
	}
}

void gs_write_job_waiting(struct gs_writer *writer, const struct gs_job *job)
{
	uint64_t wait_ns[GS_WAITS];

	gs_job_waits(job, wait_ns);
	gs_write_figure(writer, "queue_ns", gs_job_queue_time(job));
	gs_write_figure(writer, "latency_ns", gs_job_latency(job));
	gs_write_figure(writer, "gap_ns", gs_job_gap(job));
	write_waits(writer, wait_ns);
	write_awaited(writer, job->awaited);
}

static int compare_blockers(const void *left, const void *right)
{
	const struct gs_blocker *a = left, *b = right;

	return gs_compare(b->ns, a->ns)			?:
		       gs_compare(b->max_ns, a->max_ns) ?:
		       gs_compare(a->context ? a->context->id : GS_UNKNOWN,
				  b->context ? b->context->id : GS_UNKNOWN);
}

gs_blocker_list gs_row_blockers(const struct gs_row *row, enum gs_rows kind)
{
	const struct gs_process *own = kind == GS_BY_PROCESS ? row->owner.process : NULL;
	gs_blocker_list blockers = { 0 };

	GS_FOR_EACH(blocker, &row->usage.blockers)
		if (!own || !blocker->context || blocker->context->owner.process != own)
			GS_PUSH(&blockers, *blocker);
	if (blockers.count)
		qsort(blockers.items, blockers.count, sizeof(*blockers.items), compare_blockers);
	return blockers;
}

static void write_blockers(struct gs_writer *writer, const struct gs_row *row, enum gs_rows kind)
{
	gs_blocker_list blockers;

	if (writer->syntax == GS_JSON && !row->usage.blockers_known) {
		gs_write_number(writer, "blocked_by", GS_UNKNOWN);
		return;
	}
	blockers = gs_row_blockers(row, kind);
	gs_write_list(writer, "blocked_by");
	for (size_t i = 0; i < (writer->syntax == GS_JSON ? blockers.count : BLOCKERS_IN_CSV); i++)
		write_blocker(writer, NULL,
			      i < blockers.count ? blockers.items[i] : (struct gs_blocker){ 0 });
	gs_write_end(writer);
	free(blockers.items);
}

static const struct {
	const char *key;
	unsigned percent;
} percentiles[] = { { "p50", 50 }, { "p99", 99 }, { "max", 100 } };

static void write_queue_and_latency(struct gs_writer *writer, const struct gs_usage *usage)
{
	gs_write_object(writer, "queue_ns");
	for (size_t i = 0; i < GS_COUNT_OF(percentiles); i++)
		gs_write_figure(writer, percentiles[i].key,
				gs_queue_percentile(usage, percentiles[i].percent));
	gs_write_end(writer);
	gs_write_object(writer, "latency_ns");
	for (size_t i = 0; i < GS_COUNT_OF(percentiles); i++)
		gs_write_figure(writer, percentiles[i].key,
				gs_latency_percentile(usage, percentiles[i].percent));
	gs_write_end(writer);
	gs_write_number(writer, "open_job_ns",
			usage->open ? usage->open->latency_ns.max : GS_UNKNOWN);
}

static void write_gaps(struct gs_writer *writer, const struct gs_gaps *gaps)
{
	gs_write_object(writer, "gap_ns");
	for (size_t i = 0; i < GS_COUNT_OF(percentiles); i++)
		gs_write_figure(writer, percentiles[i].key,
				gs_gap_percentile(gaps, percentiles[i].percent));
	gs_write_number(writer, "max_at", gs_longest_gap_start_ns(gaps));
	gs_write_end(writer);
	gs_write_number(writer, "open_gap_ns", gaps->most_open_ns ?: GS_UNKNOWN);
}

uint64_t gs_longest_gap_start_ns(const struct gs_gaps *gaps)
{
	if (!gaps->ns.count)
		return GS_UNKNOWN;
	return gaps->open.end_ns - gaps->open.start_ns > gaps->ns.max ? gaps->open.start_ns :
									gaps->longest_start_ns;
}

uint64_t gs_usage_wait_ns(const struct gs_usage *usage, enum gs_wait wait)
{
	return usage->waits_known & 1U << wait ? usage->wait_ns[wait] : GS_UNKNOWN;
}

void gs_write_row_waiting(struct gs_writer *writer, const struct gs_row *row, enum gs_rows kind)
{
	const struct gs_usage *usage = &row->usage;
	uint64_t wait_ns[GS_WAITS];

	write_queue_and_latency(writer, usage);
	write_gaps(writer, gs_row_gaps(row, kind));
	for (unsigned i = 0; i < GS_WAITS; i++)
		wait_ns[i] = gs_usage_wait_ns(usage, i);
	write_waits(writer, wait_ns);
	write_blockers(writer, row, kind);
	gs_write_figure(writer, "cpu_wait_ns", gs_cpu_wait_time(usage));
}
