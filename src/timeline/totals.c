#include "timeline/totals.h"

#include <string.h>

#include "timeline/gauges.h"

/* Engines overlap, so a device's busy time is the union of its spans. */
static void add_busy(struct gs_device *device, struct gs_interval added)
{
	struct gs_interval *known;
	size_t first, last = device->recent_busy.count;

	GS_RESERVE(&device->recent_busy, device->recent_busy.count + 1);
	known = device->recent_busy.items;
	while (last && known[last - 1].start_ns > added.end_ns)
		last--;
	for (first = last; first && known[first - 1].end_ns >= added.start_ns; first--) {
		device->busy_ns -= known[first - 1].end_ns - known[first - 1].start_ns;
		added.start_ns = gs_min(added.start_ns, known[first - 1].start_ns);
		added.end_ns = gs_max(added.end_ns, known[first - 1].end_ns);
	}
	if (last < device->recent_busy.count)
		memmove(known + first + 1, known + last,
			(device->recent_busy.count - last) * sizeof(*known));
	known[first] = added;
	device->recent_busy.count += first + 1 - last;
	device->busy_ns += added.end_ns - added.start_ns;
}

void gs_totals_settle(struct gs_device *device, uint64_t settled_ns)
{
	struct gs_interval *known = device->recent_busy.items;
	size_t old = 0;

	while (old < device->recent_busy.count && known[old].end_ns < settled_ns)
		old++;
	device->recent_busy.count -= old;
	if (old)
		memmove(known, known + old, device->recent_busy.count * sizeof(*known));
}

/* A span's idle time is taken to be spread evenly over it. */
static uint64_t busy_part_ns(const struct gs_span *span, uint64_t part_ns)
{
	const uint64_t length_ns = span->end_ns - span->start_ns;

	if (!span->idle_ns || part_ns == length_ns)
		return gs_less(part_ns, span->idle_ns);
	return gs_less(part_ns,
		       (uint64_t)((double)span->idle_ns * (double)part_ns / (double)length_ns));
}

void gs_totals_add_span(const struct gs_model *model, const struct gs_span *span)
{
	const struct gs_interval part = { gs_max(span->start_ns, model->window.start_ns),
					  gs_min(span->end_ns, model->window.end_ns) };
	struct gs_frequency frequency;
	struct gs_usage *usage;
	uint64_t busy_ns;

	if (span->timing == GS_UNTIMED || part.end_ns < part.start_ns)
		return;
	add_busy(span->device, part);
	span->device->timing = gs_weaker_timing(span->device->timing,
						span->idle_ns ? GS_UPPER_BOUND : span->timing);
	if (!span->context || model->forgets)
		return;
	busy_ns = busy_part_ns(span, part.end_ns - part.start_ns);
	frequency = gs_frequency_during(span->device, part);
	usage = &span->context->usage;
	usage->timing = gs_weaker_timing(usage->timing, span->timing);
	usage->basis = usage->basis > span->basis ? usage->basis : span->basis;
	usage->all.gpu_ns += busy_ns;
	gs_frequency_merge(&usage->frequency, &frequency);
	if (span->engine != GS_NO_ENGINE)
		gs_usage_use_engine(usage, span->engine)->gpu_ns += busy_ns;
}

static void add_waits(struct gs_usage *usage, const struct gs_job *job)
{
	uint64_t wait_ns[GS_WAITS];

	gs_job_waits(job, wait_ns);
#pragma GCC unroll 8
	for (unsigned i = 0; i < GS_WAITS; i++) {
		if (wait_ns[i] != GS_UNKNOWN) {
			usage->wait_ns[i] += wait_ns[i];
			usage->waits_known |= 1U << i;
		}
	}
}

static void count_job(struct gs_tally *tally, const struct gs_job *job)
{
	tally->jobs++;
	tally->untimed_jobs += job->timing == GS_UNTIMED;
}

void gs_totals_add_job(struct gs_model *model, const struct gs_job *job)
{
	const bool ran = job->status != GS_CANCELLED && job->status != GS_INCOMPLETE;
	struct gs_usage *usage;

	if (!gs_model_in_window(model, job->closed_ns))
		return;
	model->incomplete_jobs += job->status == GS_INCOMPLETE;
	if (!job->context)
		return;
	job->device->has_untimed_jobs |= ran && job->timing == GS_UNTIMED;
	if (model->forgets)
		return;
	usage = &job->context->usage;
	gs_gaps_add(&usage->gaps, job->submit_ns, job->gap_ns);
	gs_gaps_add(&usage->process_gaps, job->submit_ns, job->process_gap_ns);
	usage->faults += job->status == GS_FAULT;
	usage->cancelled_jobs += job->status == GS_CANCELLED;
	usage->incomplete_jobs += job->status == GS_INCOMPLETE;
	if (job->engine != GS_NO_ENGINE)
		gs_usage_use_engine(usage, job->engine);
	if (!ran)
		return;
	count_job(&usage->all, job);
	if (job->engine != GS_NO_ENGINE)
		count_job(&usage->engines[job->engine], job);
	add_waits(usage, job);
	if (job->submit_ns == GS_UNKNOWN)
		return;
	gs_histogram_add(&usage->latency_ns, gs_less(job->end_ns, job->submit_ns));
	if (job->start_ns != GS_UNKNOWN)
		gs_histogram_add(&usage->queue_ns, gs_less(job->start_ns, job->submit_ns));
}
