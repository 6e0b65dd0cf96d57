/* Gives the stand-in msm's tracepoints. */
#include <linux/module.h>

#include "standin.h"

#define CREATE_TRACE_POINTS
#include "msm_trace.h"

static void submit(const struct msm_job_facts *facts)
{
	static unsigned int submits;

	if (submits++ % 16 == 0)
		trace_msm_gpu_freq_change(CLOCK_MHZ);
	trace_msm_gpu_submit(facts);
}

static const struct msm_tracers tracers = { submit, trace_msm_gpu_submit_flush,
					    trace_msm_gpu_submit_retired };

static int __init events_init(void)
{
	standin_msm_tracers = &tracers;
	return 0;
}

static void __exit events_exit(void)
{
	standin_msm_tracers = NULL;
}

module_init(events_init);
module_exit(events_exit);
MODULE_DESCRIPTION("msm's tracepoints for the scheduler's stand-in");
MODULE_LICENSE("Dual BSD/GPL");
