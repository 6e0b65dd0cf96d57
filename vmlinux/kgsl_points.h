/* The trace records of kgsl's sync points. Older drivers say cmdbatch where newer say syncobj. */
#ifndef GS_VMLINUX_KGSL_POINTS_H
#define GS_VMLINUX_KGSL_POINTS_H

#include "base.h"

struct trace_event_raw_syncpoint_fence_template {
	__u32 __data_loc_fence_name;
	__u32 syncobj_context_id, cmdbatch_context_id;
} RELOCATED;

struct trace_event_raw_syncpoint_timestamp_template {
	__u32 syncobj_context_id, cmdbatch_context_id;
	__u32 context_id, timestamp;
} RELOCATED;

#endif
