/* The trace records of Arm's driver for the Mali-400 and Mali-450. */
#ifndef GS_VMLINUX_UTGARD_H
#define GS_VMLINUX_UTGARD_H

#include "base.h"

struct trace_event_raw_mali_timeline_event {
	__u32 event_id, d0, d1, d2, d3;
} RELOCATED;

struct trace_event_raw_mali_sw_counters {
	int pid;
	const __u32 *counters;
} RELOCATED;

struct trace_event_raw_mali_sw_counter {
	__u32 counter_id;
	__s64 value;
} RELOCATED;

#endif
