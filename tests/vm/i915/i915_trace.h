/* i915's tracepoints: field names, types and print formats as in Linux 6.12's format files. */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM i915

#if !defined(STANDIN_EVENTS_H) || defined(TRACE_HEADER_MULTI_READ)
#define STANDIN_EVENTS_H

#include <drm/drm_rect.h>
#include <linux/tracepoint.h>

/* clang-format off */
#define REQUEST_CLASS(name, fields, assignments, text, ...) \
	DECLARE_EVENT_CLASS(name, TP_PROTO(struct i915_request *rq, u32 extra), TP_ARGS(rq, extra), \
		TP_STRUCT__entry(__field(u32, dev) __field(u64, ctx) __field(u16, class) \
				 __field(u16, instance) __field(u32, seqno) fields), \
		TP_fast_assign(__entry->dev = card_minor; __entry->ctx = rq->fence.context; \
			       __entry->class = rq->class; __entry->instance = rq->instance; \
			       __entry->seqno = rq->fence.seqno; assignments), \
		TP_printk("dev=%u, engine=%u:%u, ctx=%llu, seqno=%u, " text, __entry->dev, \
			  __entry->class, __entry->instance, __entry->ctx, __entry->seqno, __VA_ARGS__))
#define REQUEST_EVENT(event_class, name) \
	DEFINE_EVENT(event_class, name, TP_PROTO(struct i915_request *rq, u32 extra), TP_ARGS(rq, extra))
#define PLANE_EVENT(event, fields, assignments, text, ...) \
	TRACE_EVENT(event, TP_PROTO(const char *device, const char *plane, bool async), \
		TP_ARGS(device, plane, async), \
		TP_STRUCT__entry(__string(dev, device) __field(enum pipe, pipe) __field(u32, frame) \
				 __field(u32, scanline) fields __string(name, plane)), \
		TP_fast_assign(memcpy(__get_str(dev), device, strlen(device) + 1); \
			       memcpy(__get_str(name), plane, strlen(plane) + 1); \
			       __entry->pipe = PIPE_A; __entry->frame = 7; __entry->scanline = 90; assignments), \
		TP_printk("dev %s, pipe %c, plane %s, frame=%u, scanline=%u, " text, __get_str(dev), \
			  __entry->pipe + 'A', __get_str(name), __entry->frame, __entry->scanline, __VA_ARGS__))

REQUEST_CLASS(i915_request, __field(u32, tail), __entry->tail = extra;, "tail=%u", __entry->tail);
REQUEST_CLASS(i915_request_queue, __field(u32, flags), __entry->flags = extra;, "flags=0x%x", __entry->flags);
REQUEST_CLASS(i915_request_wait_begin, __field(unsigned int, flags), __entry->flags = extra;, "flags=0x%x", __entry->flags);
REQUEST_EVENT(i915_request_queue, i915_request_queue);
REQUEST_EVENT(i915_request, i915_request_add);
REQUEST_EVENT(i915_request, i915_request_retire);
REQUEST_EVENT(i915_request_wait_begin, i915_request_wait_begin);
REQUEST_EVENT(i915_request, i915_request_wait_end);

#ifdef LOW_LEVEL_TRACEPOINTS
REQUEST_CLASS(i915_request_in, __field(u32, port) __field(s32, prio), __entry->port = extra; __entry->prio = rq->priority - 1;,
	      "prio=%d, port=%u", __entry->prio, __entry->port);
REQUEST_CLASS(i915_request_out, __field(u32, completed), __entry->completed = extra;, "completed?=%u", __entry->completed);
REQUEST_EVENT(i915_request, i915_request_submit);
REQUEST_EVENT(i915_request, i915_request_execute);
REQUEST_EVENT(i915_request, i915_request_guc_submit);
REQUEST_EVENT(i915_request_in, i915_request_in);
REQUEST_EVENT(i915_request_out, i915_request_out);
#endif

PLANE_EVENT(intel_plane_update_arm, __array(int, src, 4) __array(int, dst, 4),
	    memset(__entry->src, 0, sizeof(__entry->src)); memset(__entry->dst, 0, sizeof(__entry->dst));,
	    DRM_RECT_FP_FMT " -> " DRM_RECT_FMT, DRM_RECT_FP_ARG((const struct drm_rect *)__entry->src),
	    DRM_RECT_ARG((const struct drm_rect *)__entry->dst));
PLANE_EVENT(intel_plane_async_flip, __field(bool, async_flip), __entry->async_flip = async;,
	    "async_flip=%s", __entry->async_flip ? "yes" : "no");
/* clang-format on */

#endif

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH .
#define TRACE_INCLUDE_FILE i915_trace
#include <trace/define_trace.h>
