#include "attribution/split.h"

/* One counter of one sample, and what is known about the spans that could have driven it. */
struct split {
	struct gs_device *device;
	const struct gs_sample *sample;
	const gs_span_list *spans;
	size_t counter;
	/* Against the window: the sample's middle is in it, all of it is, any of it is. */
	bool counted, inside, touching;

	const struct gs_span *first;
	bool one_job, one_context, one_process, any_untimed, any_unseen;
	uint64_t timed_ns, untimed_ns;
	size_t timed_spans;
};

struct gs_device_total *gs_device_totals(struct gs_device *device)
{
	if (!device->totals)
		device->totals = GS_NEW_ARRAY(struct gs_device_total, device->counters.count);
	return device->totals;
}

static struct gs_share *share_in(struct gs_shares *shares, const struct gs_device *device,
				 size_t counter)
{
	if (!shares->counters)
		shares->counters = GS_NEW_ARRAY(struct gs_share, device->counters.count);
	return &shares->counters[counter];
}

static struct gs_process *process_of(const struct gs_span *span)
{
	return span->context ? span->context->owner.process : NULL;
}

static bool can_drive(const struct split *split, const struct gs_span *span)
{
	return span->engine == GS_NO_ENGINE ||
	       split->device->counters.items[split->counter].engines & 1U << span->engine;
}

static uint64_t time_in_sample_ns(const struct split *split, const struct gs_span *span)
{
	return gs_overlap_ns(
		(struct gs_interval){ span->start_ns, span->end_ns },
		(struct gs_interval){ split->sample->start_ns, split->sample->end_ns });
}

static void survey(struct split *split)
{
	split->one_job = split->one_context = split->one_process = true;
	GS_FOR_EACH(span, split->spans) {
		if (!can_drive(split, span))
			continue;
		split->first = split->first ?: span;
		split->one_job &= span->job == split->first->job;
		split->one_context &= span->context == split->first->context;
		split->one_process &= process_of(span) == process_of(split->first);
		split->any_unseen |= !span->context;
		if (span->timing == GS_UNTIMED || !span->context) {
			split->any_untimed = true;
			split->untimed_ns =
				gs_max(split->untimed_ns, time_in_sample_ns(split, span));
		} else {
			split->timed_ns += time_in_sample_ns(split, span);
			split->timed_spans++;
		}
	}
}

static void bound(const struct split *split, struct gs_shares *shares, bool alone)
{
	struct gs_share *share = share_in(shares, split->device, split->counter);
	const uint64_t value = split->sample->values[split->counter];

	if (share->last_sample == split->sample->number)
		return;
	share->last_sample = split->sample->number;
	shares->unbounded |= split->sample->partial;
	share->high += value;
	if (alone && !split->any_untimed &&
	    !split->device->counters.items[split->counter].ticks_while_idle)
		share->low += value;
}

/* NULL while the context's owner is not known. */
static struct gs_shares *process_shares(struct gs_context *context)
{
	struct gs_process *process = context->owner.process;

	context->counted_without_owner |= !process;
	if (!process)
		return NULL;
	process->counted_contexts[context->device->id] += !context->counted_in_process;
	context->counted_in_process = true;
	return &process->shares[context->device->id];
}

static void bound_owners(const struct split *split, const struct gs_span *span)
{
	struct gs_shares *process;

	if (span->job)
		bound(split, &span->job->shares, split->one_job);
	if (!span->context || !split->touching)
		return;
	bound(split, &span->context->shares, split->one_context && split->inside);
	process = process_shares(span->context);
	if (process)
		bound(split, process, split->one_process && split->inside);
}

/* Gives out the value in proportion to time on the GPU, and returns how much was given. */
static uint64_t share_by_time(const struct split *split)
{
	const uint64_t value = split->sample->values[split->counter];
	/* Spans that only may have overlapped share alike, if nobody has a better claim. */
	const bool evenly = !split->timed_ns && !split->any_untimed;
	/* Untimed work is taken to have filled the time that timed work left. */
	const uint64_t whole =
		evenly ? split->timed_spans : gs_max(split->timed_ns, split->untimed_ns);
	uint64_t passed = 0, given = 0;

	if (!whole)
		return 0;
	GS_FOR_EACH(span, split->spans) {
		uint64_t part;

		if (!can_drive(split, span) || span->timing == GS_UNTIMED || !span->context)
			continue;
		/* Rounding the running sum, not each part, keeps the total exact. */
		passed += evenly ? 1 : time_in_sample_ns(split, span);
		part = passed == whole ?
			       value :
			       (uint64_t)((double)value * ((double)passed / (double)whole));
		part = gs_less(gs_min(part, value), given);
		given += part;
		if (span->job)
			share_in(&span->job->shares, split->device, split->counter)->value += part;
		if (split->counted)
			share_in(&span->context->shares, split->device, split->counter)->value +=
				part;
	}
	return given;
}

void gs_split_sample(const struct gs_model *model, struct gs_device *device,
		     const struct gs_sample *sample, const gs_span_list *spans)
{
	const struct gs_interval window = model->window;
	const struct split whole_sample = {
		.device = device,
		.sample = sample,
		.spans = spans,
		.counted = gs_model_in_window(model, sample->start_ns / 2 + sample->end_ns / 2),
		.inside = sample->start_ns >= window.start_ns && sample->latest_ns < window.end_ns,
		.touching =
			sample->latest_ns >= window.start_ns && sample->start_ns <= window.end_ns,
	};

	if (sample->partial)
		device->unread_ns += gs_overlap_ns(
			(struct gs_interval){ sample->start_ns, sample->end_ns }, window);
	for (size_t counter = 0; counter < device->counters.count; counter++) {
		struct gs_device_total *total = &gs_device_totals(device)[counter];
		const uint64_t value = sample->values[counter];
		struct split split = whole_sample;
		uint64_t given;

		split.counter = counter;
		survey(&split);
		GS_FOR_EACH(span, spans)
			if (can_drive(&split, span))
				bound_owners(&split, span);
		given = share_by_time(&split);
		if (split.counted) {
			total->total += value;
			total->unattributed += value - given;
		}
		if (split.touching && split.any_unseen)
			total->unseen += value;
	}
}

static void add_measured(struct gs_shares *shares, const struct gs_job *job)
{
	shares->unbounded |= !job->shares.counters;
	for (size_t i = 0; job->shares.counters && i < job->device->counters.count; i++) {
		struct gs_share *share = share_in(shares, job->device, i);

		share->value += job->shares.counters[i].value;
		share->low = share->high = share->value;
	}
}

void gs_split_measured_job(const struct gs_model *model, struct gs_job *job)
{
	struct gs_device_total *totals = gs_device_totals(job->device);
	struct gs_context *context = job->context;

	if (!job->shares.counters && !job->gpu_ns)
		return;
	job->counts_unknown = job->shares.unbounded = !job->shares.counters;
	if (!gs_model_in_window(model, job->closed_ns))
		return;
	for (size_t i = 0; job->shares.counters && i < job->device->counters.count; i++) {
		totals[i].total += job->shares.counters[i].value;
		totals[i].unattributed += context ? 0 : job->shares.counters[i].value;
	}
	if (context)
		add_measured(&context->shares, job);
}
