#include "cli/cli.h"

int gs_run_pin(const struct gs_options *options, struct gs_error *error)
{
	(void)options;
	return gs_fail(error, "pin is not built yet");
}

int gs_run_unpin(const struct gs_options *options, struct gs_error *error)
{
	(void)options;
	return gs_fail(error, "unpin is not built yet");
}
