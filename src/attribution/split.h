/* Splits one sample among its spans, and keeps each owner's hard bounds. */
#ifndef GS_SPLIT_H
#define GS_SPLIT_H

#include "timeline/model.h"

typedef GS_VECTOR(struct gs_span) gs_span_list;

/* A delta with its instances summed. */
struct gs_sample {
	TAILQ_ENTRY(gs_sample) link;
	uint64_t number; /* from 1 */
	uint64_t start_ns, end_ns, latest_ns;
	bool partial;
	uint64_t values[];
};

/* Every span in the list must be one that may overlap the sample. */
void gs_split_sample(const struct gs_model *model, struct gs_device *device,
		     const struct gs_sample *sample, const gs_span_list *spans);
/* Adds a job's own measurements to its owners. */
void gs_split_measured_job(const struct gs_model *model, struct gs_job *job);
struct gs_device_total *gs_device_totals(struct gs_device *device);

#endif
