/* gpu_mem_total, which Android's kernels have and Debian's for x86 does not. */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM gpu_mem

#if !defined(MALI_WORK_MEMORY_EVENTS_H) || defined(TRACE_HEADER_MULTI_READ)
#define MALI_WORK_MEMORY_EVENTS_H

#include <linux/tracepoint.h>

/* clang-format off */
TRACE_EVENT(gpu_mem_total, TP_PROTO(u32 gpu, u32 process, u64 bytes), TP_ARGS(gpu, process, bytes),
	TP_STRUCT__entry(__field(uint32_t, gpu_id) __field(uint32_t, pid) __field(uint64_t, size)),
	TP_fast_assign(__entry->gpu_id = gpu; __entry->pid = process; __entry->size = bytes;),
	TP_printk("gpu_id=%u pid=%u size=%llu", __entry->gpu_id, __entry->pid, __entry->size));
/* clang-format on */

#endif

#undef TRACE_INCLUDE_PATH
#undef TRACE_INCLUDE_FILE
#define TRACE_INCLUDE_PATH .
#define TRACE_INCLUDE_FILE memory_events
#include <trace/define_trace.h>
