/* The two events that kbase adds to the power system, as in their format files. */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM power

#if !defined(MALI_WORK_POWER_EVENTS_H) || defined(TRACE_HEADER_MULTI_READ)
#define MALI_WORK_POWER_EVENTS_H

#include <linux/tracepoint.h>

/* clang-format off */
TRACE_EVENT(gpu_work_period, TP_PROTO(const struct kbase_gpu_metrics_ctx *period), TP_ARGS(period),
	TP_STRUCT__entry(__field(u32, gpu_id) __field(u32, uid) __field(u64, start_time_ns) __field(u64, end_time_ns)
			 __field(u64, total_active_duration_ns)),
	TP_fast_assign(__entry->gpu_id = 0; __entry->uid = period->aid; __entry->start_time_ns = period->first_ns;
		       __entry->end_time_ns = period->last_ns; __entry->total_active_duration_ns = period->active_ns;),
	TP_printk("gpu_id=%u uid=%u start_time_ns=%llu end_time_ns=%llu total_active_duration_ns=%llu", __entry->gpu_id,
		  __entry->uid, __entry->start_time_ns, __entry->end_time_ns, __entry->total_active_duration_ns));

TRACE_EVENT(gpu_frequency, TP_PROTO(u32 khz, u32 clock), TP_ARGS(khz, clock),
	TP_STRUCT__entry(__field(u32, state) __field(u32, gpu_id)),
	TP_fast_assign(__entry->state = khz; __entry->gpu_id = clock;),
	TP_printk("state=%lu gpu_id=%lu", (unsigned long)__entry->state, (unsigned long)__entry->gpu_id));
/* clang-format on */

#endif

#undef TRACE_INCLUDE_PATH
#undef TRACE_INCLUDE_FILE
#define TRACE_INCLUDE_PATH .
#define TRACE_INCLUDE_FILE power_events
#include <trace/define_trace.h>
