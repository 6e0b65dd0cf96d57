#include "cli/cli.h"

int gs_run_doctor(const struct gs_options *options, struct gs_error *error)
{
	(void)options;
	return gs_fail(error, "doctor is not built yet");
}
