/* The records of the tracepoints that Android asks of every GPU driver. */
#ifndef GS_VMLINUX_ANDROID_H
#define GS_VMLINUX_ANDROID_H

#include "base.h"

struct trace_event_raw_gpu_work_period {
	__u32 gpu_id, uid;
	__u64 start_time_ns, end_time_ns, total_active_duration_ns;
} RELOCATED;

struct trace_event_raw_gpu_frequency {
	__u32 state, gpu_id;
} RELOCATED;

#endif
