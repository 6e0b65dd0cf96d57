/* msm's tracepoints. The tests compare their formats with those of the real module. */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM drm_msm_gpu

#if !defined(SCHED_STANDIN_MSM_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define SCHED_STANDIN_MSM_TRACE_H

#include <linux/tracepoint.h>

#include "standin.h"

/* clang-format off */
#define JOB_EVENT(name, fields, assignments, printing) \
	TRACE_EVENT(name, TP_PROTO(const struct msm_job_facts *f), TP_ARGS(f), \
		TP_STRUCT__entry(__field(pid_t, pid) __field(u32, id) __field(u32, ringid) PARAMS(fields)), \
		TP_fast_assign(__entry->pid = f->tid; __entry->id = f->id; __entry->ringid = f->ring; assignments), \
		PARAMS(printing))

JOB_EVENT(msm_gpu_submit, __field(u32, nr_cmds) __field(u32, nr_bos),
	__entry->nr_cmds = __entry->nr_bos = 1;,
	TP_printk("id=%d pid=%d ring=%d bos=%d cmds=%d", __entry->id, __entry->pid, __entry->ringid,
		  __entry->nr_bos, __entry->nr_cmds));

JOB_EVENT(msm_gpu_submit_flush, __field(u32, seqno) __field(u64, ticks),
	__entry->seqno = f->seqno; __entry->ticks = f->ticks;,
	TP_printk("id=%d pid=%d ring=%d:%d ticks=%lld", __entry->id, __entry->pid, __entry->ringid,
		  __entry->seqno, __entry->ticks));

JOB_EVENT(msm_gpu_submit_retired,
	__field(u32, seqno) __field(u64, elapsed) __field(u64, clock) __field(u64, start_ticks) __field(u64, end_ticks),
	__entry->seqno = f->seqno; __entry->elapsed = (f->end_ticks - f->ticks) * 625 / 12;
	__entry->clock = CLOCK_MHZ; __entry->start_ticks = f->ticks; __entry->end_ticks = f->end_ticks;,
	TP_printk("id=%d pid=%d ring=%d:%d elapsed=%lld ns mhz=%lld start=%lld end=%lld", __entry->id,
		  __entry->pid, __entry->ringid, __entry->seqno, __entry->elapsed, __entry->clock,
		  __entry->start_ticks, __entry->end_ticks));

TRACE_EVENT(msm_gpu_freq_change, TP_PROTO(u32 mhz), TP_ARGS(mhz), TP_STRUCT__entry(__field(u32, freq)),
	TP_fast_assign(__entry->freq = mhz;), TP_printk("new_freq=%u", __entry->freq));
/* clang-format on */

#endif

#undef TRACE_INCLUDE_PATH
#undef TRACE_INCLUDE_FILE
#define TRACE_INCLUDE_PATH .
#define TRACE_INCLUDE_FILE msm_trace
#include <trace/define_trace.h>
