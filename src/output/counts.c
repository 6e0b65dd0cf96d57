#include "output/counts.h"

#include <math.h>
#include <string.h>

const uint64_t *gs_delta_values(const struct gs_delta *delta, size_t counter)
{
	const uint64_t *values = delta->values;

	while (counter--)
		values += delta->device->counters.items[counter].instances;
	return values;
}

uint64_t gs_delta_total(const struct gs_delta *delta, size_t counter)
{
	const uint64_t *values = gs_delta_values(delta, counter);
	uint64_t total = 0;

	for (unsigned i = 0; i < delta->device->counters.items[counter].instances; i++)
		total += values[i];
	return total;
}

static struct gs_counts counts_for(const struct gs_device *device, uint64_t span_ns, bool whole_gpu)
{
	return (struct gs_counts){
		.values = device->metrics.count ? GS_NEW_ARRAY(uint64_t, device->counters.count) :
						  NULL,
		.span_ns = span_ns,
		.whole_gpu = whole_gpu,
	};
}

static void take_estimate(struct gs_counts *counts, size_t counter, struct gs_estimate estimate)
{
	counts->values[counter] = estimate.value;
	counts->estimated |= estimate.method != GS_EXACT;
}

struct gs_counts gs_job_counts(const struct gs_job *job)
{
	struct gs_counts counts = counts_for(job->device, job->gpu_ns, false);

	for (size_t i = 0; counts.values && i < job->device->counters.count; i++)
		take_estimate(&counts, i, gs_job_estimate(job, i));
	return counts;
}

struct gs_counts gs_row_counts(const struct gs_report *report, const struct gs_row *row)
{
	struct gs_counts counts = counts_for(row->device, gs_report_duration_ns(report), false);

	for (size_t i = 0; counts.values && i < row->device->counters.count; i++)
		take_estimate(&counts, i,
			      gs_contexts_estimate(row->contexts, row->context_count, i));
	return counts;
}

struct gs_counts gs_delta_counts(const struct gs_delta *delta)
{
	struct gs_counts counts = counts_for(delta->device, delta->end_ns - delta->start_ns, true);

	for (size_t i = 0; counts.values && i < delta->device->counters.count; i++)
		counts.values[i] = delta->partial ? GS_UNKNOWN : gs_delta_total(delta, i);
	return counts;
}

struct gs_counts gs_device_counts(const struct gs_report *report, const struct gs_device *device)
{
	struct gs_counts counts = counts_for(device, gs_report_duration_ns(report), true);

	for (size_t i = 0; counts.values && i < device->counters.count; i++)
		counts.values[i] = device->totals ? device->totals[i].total : GS_UNKNOWN;
	return counts;
}

double gs_counts_metric(const struct gs_counts *counts, const struct gs_device *device,
			const char *name)
{
	GS_FOR_EACH(metric, &device->metrics)
		if (!strcmp(metric->name, name))
			return gs_metric_value(metric, device,
					       &(struct gs_metric_input){ counts->values,
									  counts->span_ns,
									  counts->whole_gpu });
	return NAN;
}

void gs_counts_free(struct gs_counts *counts)
{
	free(counts->values);
}
