#undef TRACE_SYSTEM
#define TRACE_SYSTEM blank

#if !defined(BLANK_EVENTS_H) || defined(TRACE_HEADER_MULTI_READ)
#define BLANK_EVENTS_H

#include <linux/tracepoint.h>

#define BLANK_BYTES 120

/* clang-format off */
DECLARE_EVENT_CLASS(blank, TP_PROTO(const u8 *bytes), TP_ARGS(bytes),
	TP_STRUCT__entry(__array(u8, bytes, BLANK_BYTES)),
	TP_fast_assign(memcpy(__entry->bytes, bytes, BLANK_BYTES);),
	TP_printk("%u", __entry->bytes[0]));
#define BLANK(n) DEFINE_EVENT(blank, blank##n, TP_PROTO(const u8 *bytes), TP_ARGS(bytes))
BLANK(0); BLANK(1); BLANK(2); BLANK(3); BLANK(4); BLANK(5); BLANK(6); BLANK(7); BLANK(8); BLANK(9);
/* clang-format on */

#endif

#undef TRACE_INCLUDE_PATH
#undef TRACE_INCLUDE_FILE
#define TRACE_INCLUDE_PATH .
#define TRACE_INCLUDE_FILE blank_events
#include <trace/define_trace.h>
