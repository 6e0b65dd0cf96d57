/* --require and --fail-if: says what was not met. */
#ifndef GS_VERDICT_H
#define GS_VERDICT_H

#include "cli/cli.h"

/* Each takes a finished pipeline. `cut_short` says that its input ended early. */
bool gs_has_loss(const struct gs_pipeline *pipeline, bool cut_short);
/* Judges `counters` and `no-loss`. The path, which may be NULL, is for the message. */
bool gs_meets_requirements(const struct gs_options *options, const struct gs_pipeline *pipeline,
			   bool cut_short, const char *path);
bool gs_passes_gates(const gs_gate_list *gates);

/* A failed gate outranks CMD's status, but not a failure of our own. */
static inline int gs_status_after(int result, bool passed)
{
	return result < 0 || passed ? result : GS_EXIT_UNMET;
}

#endif
