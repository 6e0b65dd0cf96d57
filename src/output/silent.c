#include "output/silent.h"

static void leave_to_owner(struct gs_output *output)
{
	(void)output;
}

struct gs_output gs_silent_output(const struct gs_view *view)
{
	static const struct gs_view everything = { .pid = GS_UNKNOWN_ID, .device = GS_UNKNOWN_ID };

	return (struct gs_output){ .destroy = leave_to_owner, .view = view ? *view : everything };
}
