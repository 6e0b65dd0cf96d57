/* Puts inputs that arrive nearly in order into order. All zeroes is an empty buffer. */
#ifndef GS_REORDER_H
#define GS_REORDER_H

#include "source/input.h"

struct gs_reorder {
	GS_VECTOR(struct gs_input) inputs;
	size_t first; /* those before it have been given out */
	uint64_t released_ns;
};

/* An input from before what has been given out is stamped with that time instead. */
void gs_reorder_add(struct gs_reorder *reorder, const struct gs_input *input);
/* Gives the consumer every input up to and including time_ns. */
void gs_reorder_release(struct gs_reorder *reorder, uint64_t time_ns, struct gs_consumer *consumer);
void gs_reorder_free(struct gs_reorder *reorder);

static inline size_t gs_reorder_count(const struct gs_reorder *reorder)
{
	return reorder->inputs.count - reorder->first;
}

#endif
