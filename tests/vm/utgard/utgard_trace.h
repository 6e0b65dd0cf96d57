/* The Utgard driver's tracepoints, with r6p2's layouts and print formats; the last is r2p4's. */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM mali

#if !defined(STANDIN_EVENTS_H) || defined(TRACE_HEADER_MULTI_READ)
#define STANDIN_EVENTS_H

#include <linux/tracepoint.h>

/* clang-format off */
#define WORD(name) __field(unsigned int, name)
#define KEEP(name) __entry->name = name;

TRACE_EVENT(mali_timeline_event, TP_PROTO(u32 event_id, u32 d0, u32 d1, u32 d2, u32 d3),
	TP_ARGS(event_id, d0, d1, d2, d3),
	TP_STRUCT__entry(WORD(event_id) WORD(d0) WORD(d1) WORD(d2) WORD(d3) WORD(d4)),
	TP_fast_assign(KEEP(event_id) KEEP(d0) KEEP(d1) KEEP(d2) KEEP(d3) __entry->d4 = 0;),
	TP_printk("event=%d", __entry->event_id));

TRACE_EVENT(mali_core_active,
	TP_PROTO(pid_t pid, u32 active, u32 core_type, u32 core_id, u32 frame_builder_id, u32 flush_id),
	TP_ARGS(pid, active, core_type, core_id, frame_builder_id, flush_id),
	TP_STRUCT__entry(__field(pid_t, pid) WORD(active) WORD(core_type) WORD(core_id)
			 WORD(frame_builder_id) WORD(flush_id)),
	TP_fast_assign(KEEP(pid) KEEP(active) KEEP(core_type) KEEP(core_id) KEEP(frame_builder_id) KEEP(flush_id)),
	TP_printk("%s|%d|%s%i:%x|%d", __entry->active ? "S" : "F", __entry->pid, __entry->core_type ? "GP" : "PP",
		  __entry->core_id, __entry->flush_id, __entry->frame_builder_id));

TRACE_EVENT(mali_sw_counters, TP_PROTO(pid_t pid, pid_t tid, unsigned int *counters),
	TP_ARGS(pid, tid, counters),
	TP_STRUCT__entry(__field(pid_t, pid) __field(pid_t, tid) __field(void *, surface_id)
			 __field(unsigned int *, counters)),
	TP_fast_assign(KEEP(pid) KEEP(tid) __entry->surface_id = NULL; KEEP(counters)),
	TP_printk("counters were %s", __entry->counters == NULL ? "NULL" : "not NULL"));

TRACE_EVENT(mali_sw_counter, TP_PROTO(u32 counter_id, s64 value), TP_ARGS(counter_id, value),
	TP_STRUCT__entry(WORD(counter_id) __field(signed long long, value)),
	TP_fast_assign(KEEP(counter_id) KEEP(value)),
	TP_printk("event %d = %lld", __entry->counter_id, __entry->value));
/* clang-format on */

#endif

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH .
#define TRACE_INCLUDE_FILE utgard_trace
#include <trace/define_trace.h>
