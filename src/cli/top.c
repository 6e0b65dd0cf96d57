#include "cli/cli.h"

int gs_run_top(const struct gs_options *options, struct gs_error *error)
{
	(void)options;
	return gs_fail(error, "top is not built yet");
}
