/* Steps that several commands share. */
#include <unistd.h>

#include "cli/cli.h"
#include "cli/messages.h"

int gs_check_device(const struct gs_options *options, size_t device_count, struct gs_error *error)
{
	if (options->view.device == GS_UNKNOWN_ID || options->view.device < device_count)
		return 0;
	return gs_fail_usage(error, "there is no GPU %u: --device takes 0 to %zu here",
			     options->view.device, device_count - 1);
}

void gs_announce(const struct gs_live *live, const struct gs_options *options)
{
	if (gs_live_side_effects(live))
		gs_say("%s", gs_live_side_effects(live));
	if (!options->live.command && options->live.duration_ns == GS_UNKNOWN &&
	    isatty(STDERR_FILENO))
		gs_say("tracing; Ctrl-C stops");
}
