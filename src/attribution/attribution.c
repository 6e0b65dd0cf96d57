#include "attribution/attribution.h"

#include <string.h>

/* Jobs wait this long for a counter read that is overdue. */
#define LONGEST_READ_NS (5 * GS_SECOND)

static struct gs_attribution *attribution_of(struct gs_timeline_sink *sink)
{
	return GS_CONTAINER_OF(sink, struct gs_attribution, sink);
}

static bool is_sampled(const struct gs_device *device)
{
	return device->counters.count && !device->counts_by_job;
}

static void checkpoint(struct gs_ledger *ledger, struct gs_device *device)
{
	const struct gs_checkpoint *last =
		&ledger->checkpoints[(ledger->checkpoint_count - 1) % GS_CHECKPOINTS];
	struct gs_checkpoint *next =
		&ledger->checkpoints[ledger->checkpoint_count % GS_CHECKPOINTS];

	if (ledger->checkpoint_count && ledger->shared_until_ns < last->time_ns + GS_SECOND)
		return;
	ledger->checkpoint_count++;
	next->time_ns = ledger->shared_until_ns;
	next->totals = next->totals ?: GS_NEW_ARRAY(uint64_t, device->counters.count);
	for (size_t i = 0; i < device->counters.count; i++)
		next->totals[i] = gs_device_totals(device)[i].total;
}

/* What has been shared out since then was shared without knowing of all the work. */
static void doubt_since(const struct gs_ledger *ledger, struct gs_device *device, uint64_t time_ns)
{
	const struct gs_checkpoint *best = NULL;

	for (size_t i = 0; i < gs_min(ledger->checkpoint_count, GS_CHECKPOINTS); i++) {
		const struct gs_checkpoint *candidate = &ledger->checkpoints[i];

		if (candidate->time_ns <= time_ns && (!best || candidate->time_ns > best->time_ns))
			best = candidate;
	}
	for (size_t i = 0; i < device->counters.count; i++) {
		struct gs_device_total *total = &gs_device_totals(device)[i];

		total->doubtful = gs_min(total->total, total->doubtful + total->total -
							       (best ? best->totals[i] : 0));
	}
}

static void take_span(struct gs_timeline_sink *sink, const struct gs_span *span)
{
	struct gs_attribution *attribution = attribution_of(sink);
	struct gs_ledger *ledger = &attribution->ledgers[span->device->id];

	if (attribution->output->span && span->timing != GS_UNTIMED)
		attribution->output->span(attribution->output, span);
	if (!is_sampled(span->device))
		return;
	if (span->earliest_ns < ledger->shared_until_ns) {
		doubt_since(ledger, span->device, span->earliest_ns);
		if (span->job)
			span->job->shares.unbounded = true;
	}
	if (span->job)
		span->job->pending_spans++;
	GS_PUSH(&ledger->future, *span);
}

static void emit_job(const struct gs_attribution *attribution, struct gs_job *job)
{
	if (attribution->output->job && gs_model_in_window(attribution->model, job->closed_ns))
		attribution->output->job(attribution->output, job);
	gs_job_free(job);
}

static void take_job(struct gs_timeline_sink *sink, struct gs_job *job)
{
	struct gs_attribution *attribution = attribution_of(sink);

	if (is_sampled(job->device)) {
		TAILQ_INSERT_TAIL(&attribution->ledgers[job->device->id].jobs, job, stage_link);
		return;
	}
	if (job->device->counters.count)
		gs_split_measured_job(attribution->model, job);
	emit_job(attribution, job);
}

static void queue_sample(struct gs_ledger *ledger, const struct gs_delta *delta)
{
	const gs_counter_list *counters = &delta->device->counters;
	struct gs_sample *sample =
		gs_allocated(calloc(1, sizeof(*sample) + counters->count * sizeof(uint64_t)));
	const uint64_t *value = delta->values;

	sample->number = ++ledger->sample_count;
	sample->start_ns = delta->start_ns;
	sample->end_ns = delta->end_ns;
	sample->latest_ns = delta->latest_ns;
	sample->partial = delta->partial || !delta->values;
	for (size_t i = 0; value && i < counters->count; i++)
		for (unsigned instance = 0; instance < counters->items[i].instances; instance++)
			sample->values[i] += *value++;
	TAILQ_INSERT_TAIL(&ledger->samples, sample, link);
	if (sample->number == 1)
		ledger->read.start_ns = delta->start_ns;
	ledger->read.end_ns = delta->end_ns;
}

static void mark_unread_until(struct gs_ledger *ledger, struct gs_device *device, uint64_t time_ns)
{
	queue_sample(ledger, &(struct gs_delta){ .device = device,
						 .start_ns = ledger->read.end_ns,
						 .end_ns = time_ns,
						 .latest_ns = time_ns });
}

static void take_delta(struct gs_timeline_sink *sink, const struct gs_delta *delta)
{
	struct gs_attribution *attribution = attribution_of(sink);
	struct gs_ledger *ledger = &attribution->ledgers[delta->device->id];

	if (!is_sampled(delta->device))
		return;
	if (ledger->sample_count && delta->start_ns > ledger->read.end_ns)
		mark_unread_until(ledger, delta->device, delta->start_ns);
	queue_sample(ledger, delta);
	if (attribution->output->sample && delta->values &&
	    gs_model_in_window(attribution->model, delta->start_ns / 2 + delta->end_ns / 2))
		attribution->output->sample(attribution->output, delta);
}

static void take_gauge(struct gs_timeline_sink *sink, const struct gs_gauge *gauge)
{
	struct gs_output *output = attribution_of(sink)->output;

	if (output->gauge)
		output->gauge(output, gauge);
}

static void release_span(const struct gs_ledger *ledger, const struct gs_span *span)
{
	if (!span->job)
		return;
	span->job->pending_spans--;
	if (span->earliest_ns < ledger->read.start_ns || span->latest_ns > ledger->read.end_ns)
		span->job->shares.unbounded = true;
}

/* Lets go of the spans that were over before time_ns. */
static void release_spans(const struct gs_ledger *ledger, gs_span_list *spans, uint64_t time_ns)
{
	size_t kept = 0;

	GS_FOR_EACH(span, spans) {
		if (span->latest_ns < time_ns)
			release_span(ledger, span);
		else
			spans->items[kept++] = *span;
	}
	spans->count = kept;
}

/* Spans come nearly in order, and equal ones must keep theirs: an insertion sort does both well. */
static void sort_spans(gs_span_list *spans)
{
	for (size_t i = 1; i < spans->count; i++) {
		const struct gs_span span = spans->items[i];
		size_t place = i;

		for (; place && spans->items[place - 1].earliest_ns > span.earliest_ns; place--)
			spans->items[place] = spans->items[place - 1];
		spans->items[place] = span;
	}
}

static void share_samples(const struct gs_model *model, struct gs_ledger *ledger,
			  struct gs_device *device, uint64_t settled_ns)
{
	gs_span_list *future = &ledger->future;
	struct gs_sample *sample = TAILQ_FIRST(&ledger->samples), *next;
	size_t reached = 0;

	sort_spans(future);
	for (; sample && sample->latest_ns < settled_ns; sample = next) {
		next = TAILQ_NEXT(sample, link);
		while (reached < future->count &&
		       future->items[reached].earliest_ns <= sample->latest_ns)
			GS_PUSH(&ledger->active, future->items[reached++]);
		release_spans(ledger, &ledger->active, sample->start_ns);
		gs_split_sample(model, device, sample, &ledger->active);
		release_spans(ledger, &ledger->active, sample->end_ns);
		ledger->shared_until_ns = sample->latest_ns;
		checkpoint(ledger, device);
		TAILQ_REMOVE(&ledger->samples, sample, link);
		free(sample);
	}
	future->count -= reached;
	if (reached)
		memmove(future->items, future->items + reached,
			future->count * sizeof(*future->items));
}

static void settle(struct gs_timeline_sink *sink, struct gs_device *device, uint64_t settled_ns)
{
	struct gs_attribution *attribution = attribution_of(sink);
	struct gs_ledger *ledger = &attribution->ledgers[device->id];
	const uint64_t overdue_ns = gs_less(settled_ns, LONGEST_READ_NS);

	if (!is_sampled(device))
		return;
	if (settled_ns != GS_UNKNOWN && ledger->sample_count && ledger->read.end_ns < overdue_ns)
		mark_unread_until(ledger, device, overdue_ns);
	share_samples(attribution->model, ledger, device, settled_ns);
	if (settled_ns == GS_UNKNOWN || !ledger->sample_count) {
		release_spans(ledger, &ledger->active, overdue_ns);
		release_spans(ledger, &ledger->future, overdue_ns);
	}
	for (struct gs_job *job = TAILQ_FIRST(&ledger->jobs), *next; job && !job->pending_spans;
	     job = next) {
		next = TAILQ_NEXT(job, stage_link);
		TAILQ_REMOVE(&ledger->jobs, job, stage_link);
		emit_job(attribution, job);
	}
}

void gs_attribution_init(struct gs_attribution *attribution, struct gs_model *model,
			 struct gs_output *output)
{
	*attribution = (struct gs_attribution){
		.sink = { take_span, take_job, take_delta, take_gauge, settle },
		.model = model,
		.output = output,
	};
	for (unsigned i = 0; i < GS_MAX_DEVICES; i++) {
		TAILQ_INIT(&attribution->ledgers[i].samples);
		TAILQ_INIT(&attribution->ledgers[i].jobs);
	}
}

void gs_attribution_free(struct gs_attribution *attribution)
{
	for (unsigned i = 0; i < GS_MAX_DEVICES; i++) {
		free(attribution->ledgers[i].future.items);
		free(attribution->ledgers[i].active.items);
		for (unsigned j = 0; j < GS_CHECKPOINTS; j++)
			free(attribution->ledgers[i].checkpoints[j].totals);
	}
}
