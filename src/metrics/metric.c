#include "metrics/metric.h"

#include <math.h>

/* No driver lists a metric yet. */
double gs_metric_value(const struct gs_metric *metric, const struct gs_device *device,
		       const struct gs_metric_input *input)
{
	(void)metric, (void)device, (void)input;
	return NAN;
}
