/* Values that are worked out from counters. */
#ifndef GS_METRIC_H
#define GS_METRIC_H

#include "base/base.h"

struct gs_device;

struct gs_metric {
	char name[56];
	char unit[24];
	char meaning[80]; /* only for those in the default set */
};

typedef GS_VECTOR(struct gs_metric) gs_metric_list;

/* Counts over a stretch of time: the whole GPU's, or one owner's share of them. */
struct gs_metric_input {
	const uint64_t *counts; /* by the device's counters; any may be GS_UNKNOWN */
	uint64_t span_ns;	/* the window, the sample, or a job's GPU time; or GS_UNKNOWN */
	bool whole_gpu;
};

/* NAN where it is not known. */
double gs_metric_value(const struct gs_metric *metric, const struct gs_device *device,
		       const struct gs_metric_input *input);

#endif
