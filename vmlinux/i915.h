/* i915's trace records, and what no record tells of a request. */
#ifndef GS_VMLINUX_I915_H
#define GS_VMLINUX_I915_H

#include "base.h"

#define REQUEST_RECORD(event_class, ...)       \
	struct trace_event_raw_##event_class { \
		__u64 ctx;                     \
		__u32 dev, seqno;              \
		__u16 class, instance;         \
		__VA_ARGS__                    \
	} RELOCATED

REQUEST_RECORD(i915_request);
REQUEST_RECORD(i915_request_queue);
REQUEST_RECORD(i915_request_wait_begin);
REQUEST_RECORD(i915_request_in, __u32 port;);
REQUEST_RECORD(i915_request_out, __u32 completed;);

struct trace_event_raw_dma_fence {
	__u32 context, seqno;
} RELOCATED;

struct trace_event_raw_intel_plane_update_arm {
	__u32 __data_loc_name, __data_loc_dev; /* NOLINT: the kernel's names */
} RELOCATED;

struct trace_event_raw_intel_plane_async_flip {
	__u32 __data_loc_name, __data_loc_dev; /* NOLINT: the kernel's names */
	_Bool async_flip;
} RELOCATED;

struct dma_fence {
	__u64 context, seqno;
} RELOCATED;

struct i915_sched_node {
	__u32 semaphores;
} RELOCATED;

struct i915_request {
	struct dma_fence fence;
	struct i915_sched_node sched;
} RELOCATED;

#endif
