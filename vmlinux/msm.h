/* msm's trace records. */
#ifndef GS_VMLINUX_MSM_H
#define GS_VMLINUX_MSM_H

#include "base.h"

struct trace_event_raw_msm_gpu_submit {
	int pid;
	__u32 id;
} RELOCATED;

struct trace_event_raw_msm_gpu_submit_flush {
	int pid;
	__u32 id;
	__u32 ringid;
	__u32 seqno;
	__u64 ticks;
} RELOCATED;

struct trace_event_raw_msm_gpu_submit_retired {
	int pid;
	__u32 id;
	__u32 ringid;
	__u32 seqno;
	__u64 elapsed;
	__u64 start_ticks;
	__u64 end_ticks;
} RELOCATED;

struct trace_event_raw_msm_gpu_freq_change {
	__u32 freq;
} RELOCATED;

#endif
