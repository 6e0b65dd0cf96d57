/* kgsl's trace records. Layouts differ in which of these they have, where, and how wide. */
#ifndef GS_VMLINUX_KGSL_H
#define GS_VMLINUX_KGSL_H

#include "base.h"

struct trace_event_raw_adreno_cmdbatch_queued {
	__u32 id, timestamp, flags, prio;
} RELOCATED;

struct trace_event_raw_adreno_cmdbatch_submitted {
	__u32 id, timestamp;
	__u64 ticks;
	int rb_id;
} RELOCATED;

struct trace_event_raw_adreno_cmdbatch_retired {
	__u32 id, timestamp, recovery;
	int inflight, rb_id;
	__u64 start, retire, active, submitted_to_rb;
} RELOCATED;

struct trace_event_raw_adreno_cmdbatch_fault {
	__u32 id, timestamp;
} RELOCATED;

struct trace_event_raw_adreno_gpu_fault {
	__u32 ctx, ts;
} RELOCATED;

struct trace_event_raw_adreno_cmdbatch_done {
	__u32 id, timestamp;
} RELOCATED;

struct trace_event_raw_kgsl_aux_command {
	__u32 drawctxt_id;
} RELOCATED;

struct trace_event_raw_adreno_syncobj_submitted {
	__u32 id;
} RELOCATED;

struct trace_event_raw_adreno_cmdbatch_sync {
	__u64 ticks;
} RELOCATED;

struct trace_event_raw_kgsl_context_create {
	__u32 id, priority, type;
} RELOCATED;

struct trace_event_raw_kgsl_context_detach {
	__u32 id;
} RELOCATED;

struct trace_event_raw_kgsl_context_destroy {
	__u32 id;
} RELOCATED;

struct trace_event_raw_adreno_drawctxt_template {
	__u32 id;
} RELOCATED;

struct trace_event_raw_kgsl_pwrlevel {
	__u32 freq;
	__u64 ticks;
} RELOCATED;

#endif
