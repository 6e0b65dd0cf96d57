/* The trace records that begin a wait. */
#ifndef GS_VMLINUX_WAITS_H
#define GS_VMLINUX_WAITS_H

#include "base.h"

struct trace_event_raw_dma_fence {
	__u32 context;
} RELOCATED;

struct trace_event_raw_kgsl_waittimestamp_entry {
	__u32 context_id;
} RELOCATED;

#endif
