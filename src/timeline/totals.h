/* Adds spans and jobs to the totals of their contexts and devices, as far as they lie in the
 * window. */
#ifndef GS_TOTALS_H
#define GS_TOTALS_H

#include "timeline/model.h"

void gs_totals_add_span(const struct gs_model *model, const struct gs_span *span);
void gs_totals_add_job(struct gs_model *model, const struct gs_job *job);
/* Forgets the busy intervals that no later span can overlap. */
void gs_totals_settle(struct gs_device *device, uint64_t settled_ns);

#endif
