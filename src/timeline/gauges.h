/* Remembers the GPU's clock and memory, and answers for any stretch of time. */
#ifndef GS_GAUGES_H
#define GS_GAUGES_H

#include "timeline/model.h"

void gs_gauges_note(const struct gs_model *model, const struct gs_gauge *gauge);
struct gs_frequency gs_frequency_during(const struct gs_device *device, struct gs_interval time);
/* From the start of the model's window until end_ns. */
struct gs_frequency gs_frequency_until(const struct gs_model *model, const struct gs_device *device,
				       uint64_t end_ns);

#endif
