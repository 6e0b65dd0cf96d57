#include "source/tracer.h"

#include <unistd.h>

#include "ftrace/buffer.h"
#include "ftrace/ftrace.h"

struct gs_tracer *gs_tracer_open(const struct gs_session *session,
				 const struct gs_loader_options *options, bool unlock,
				 struct gs_reorder *reorder, struct gs_error *error)
{
	gs_trace_buffers_clean_up();
	if (options->source != GS_SOURCE_FTRACE) {
		struct gs_tracer *tracer = gs_bpf_tracer(session, options, reorder, error);

		if (tracer || options->source != GS_SOURCE_BEST || geteuid())
			return tracer;
		if (options->verbose)
			fprintf(stderr, "gpusnoop: trying ftrace, as %s\n", error->text);
	}
	return gs_ftrace_tracer(session, options, unlock, reorder, error);
}
