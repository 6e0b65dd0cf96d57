#include "source/reorder.h"

#include <string.h>

void gs_reorder_add(struct gs_reorder *reorder, const struct gs_input *input)
{
	const uint64_t time_ns = gs_max(input->time_ns, reorder->released_ns);
	struct gs_input *inputs;
	size_t place;

	if (reorder->first && reorder->first >= gs_reorder_count(reorder)) {
		memmove(reorder->inputs.items, reorder->inputs.items + reorder->first,
			gs_reorder_count(reorder) * sizeof(*input));
		reorder->inputs.count -= reorder->first;
		reorder->first = 0;
	}
	GS_RESERVE(&reorder->inputs, reorder->inputs.count + 1);
	inputs = reorder->inputs.items;
	for (place = reorder->inputs.count++;
	     place > reorder->first && inputs[place - 1].time_ns > time_ns; place--)
		inputs[place] = inputs[place - 1];
	inputs[place] = *input;
	inputs[place].time_ns = time_ns;
}

void gs_reorder_release(struct gs_reorder *reorder, uint64_t time_ns, struct gs_consumer *consumer)
{
	while (gs_reorder_count(reorder) &&
	       reorder->inputs.items[reorder->first].time_ns <= time_ns)
		consumer->take(consumer, &reorder->inputs.items[reorder->first++]);
	reorder->released_ns = gs_max(reorder->released_ns, time_ns);
}

void gs_reorder_free(struct gs_reorder *reorder)
{
	free(reorder->inputs.items);
}
