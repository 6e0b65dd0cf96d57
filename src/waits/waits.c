#include "waits/waits.h"

#include "drm_sched/drm_sched.h"
#include "kgsl/kgsl.h"
#include "wait_events.h"
#include "waits.skel.h"

/* Threads killed in a wait still end it, so only lost events leave any behind. */
#define MOST_WAITERS 4096

struct waiter {
	struct gs_hash_node node;
	TAILQ_ENTRY(waiter) link;
	struct gs_context *context;
	uint64_t since_ns;
};

struct waits_decoder {
	struct gs_decoder decoder;
	struct gs_decoding *decoding;
	struct gs_hash by_thread;
	TAILQ_HEAD(, waiter) waiters;
};

#define CONTEXT_FIELD .numbers = { GS_KEY_FIELD(GS_WAIT_CONTEXT, "context") }

static const struct gs_event_type events[GS_WAIT_EVENTS] = {
	GS_EVENT(GS_FAMILY_WAITS, GS_FENCE_WAIT_BEGIN, "wait.fence_begin", CONTEXT_FIELD),
	GS_EVENT(GS_FAMILY_WAITS, GS_FENCE_WAIT_END, "wait.fence_end"),
	GS_EVENT(GS_FAMILY_WAITS, GS_TIMESTAMP_WAIT_BEGIN, "wait.timestamp_begin", CONTEXT_FIELD),
	GS_EVENT(GS_FAMILY_WAITS, GS_TIMESTAMP_WAIT_END, "wait.timestamp_end"),
};

#define DMA_FENCE(tracepoint, id) \
	.system = "dma_fence", .name = (tracepoint), .event_class = "dma_fence", .event = (id)
#define KGSL(tracepoint, id) .system = "kgsl", .name = (tracepoint), .module = "kgsl", .event = (id)

static const struct gs_tracepoint tracepoints[] = {
	{ DMA_FENCE("dma_fence_wait_start", GS_FENCE_WAIT_BEGIN),
	  .keys = { GS_KEY(" context=", GS_WAIT_CONTEXT, GS_DECIMAL) } },
	{ DMA_FENCE("dma_fence_wait_end", GS_FENCE_WAIT_END) },
	{ KGSL("kgsl_waittimestamp_entry", GS_TIMESTAMP_WAIT_BEGIN),
	  .keys = { GS_KEY(" ctx=", GS_WAIT_CONTEXT, GS_DECIMAL) } },
	{ KGSL("kgsl_waittimestamp_exit", GS_TIMESTAMP_WAIT_END) },
};

static void forget(struct waits_decoder *self, struct waiter *waiter)
{
	gs_hash_remove(&self->by_thread, &waiter->node);
	TAILQ_REMOVE(&self->waiters, waiter, link);
	free(waiter);
}

static void begin_wait(struct waits_decoder *self, uint64_t key, struct gs_context *context)
{
	struct waiter *waiter;

	if (!context)
		return;
	if (self->by_thread.count == MOST_WAITERS)
		forget(self, TAILQ_FIRST(&self->waiters));
	waiter = GS_NEW(struct waiter);
	waiter->context = context;
	waiter->since_ns = self->decoding->timeline->now_ns;
	gs_hash_put(&self->by_thread, &waiter->node, key);
	TAILQ_INSERT_TAIL(&self->waiters, waiter, link);
}

static void decode(struct gs_decoder *decoder, const struct gs_event *event)
{
	struct waits_decoder *self = GS_CONTAINER_OF(decoder, struct waits_decoder, decoder);
	struct gs_timeline *timeline = self->decoding->timeline;
	const unsigned id = event->type->id;
	const bool on_fence = id == GS_FENCE_WAIT_BEGIN || id == GS_FENCE_WAIT_END;
	const uint64_t key = (uint64_t)on_fence << 32 | event->task.tid;
	const uint64_t awaited = gs_event_number(event, GS_WAIT_CONTEXT);
	struct waiter *waiter = GS_HASH_FIND(&self->by_thread, key, struct waiter, node);

	if (!event->has_task)
		return;
	if (waiter && (id == GS_FENCE_WAIT_END || id == GS_TIMESTAMP_WAIT_END))
		gs_timeline_cpu_wait(timeline, waiter->context,
				     gs_model_owner(timeline->model, &event->task).process,
				     waiter->since_ns);
	if (waiter)
		forget(self, waiter);
	if (id == GS_FENCE_WAIT_BEGIN)
		begin_wait(self, key, gs_sched_fence_owner(self->decoding, (uint32_t)awaited));
	else if (id == GS_TIMESTAMP_WAIT_BEGIN)
		begin_wait(self, key, gs_kgsl_context_with_id(self->decoding, awaited));
}

static void destroy(struct gs_decoder *decoder)
{
	struct waits_decoder *self = GS_CONTAINER_OF(decoder, struct waits_decoder, decoder);

	for (struct waiter *waiter = TAILQ_FIRST(&self->waiters), *next; waiter; waiter = next) {
		next = TAILQ_NEXT(waiter, link);
		free(waiter);
	}
	gs_hash_free(&self->by_thread);
	free(self);
}

static struct gs_decoder *create_decoder(struct gs_decoding *decoding)
{
	struct waits_decoder *self = GS_NEW(struct waits_decoder);

	self->decoder = (struct gs_decoder){ .decode = decode, .destroy = destroy };
	self->decoding = decoding;
	TAILQ_INIT(&self->waiters);
	return &self->decoder;
}

GS_DEFINE_SKELETON(waits, GS_AS_IT_IS)

const struct gs_family gs_waits_family = {
	.name = "waits",
	.optional = true,
	.programs = GS_CLASSIC_BY_FORMATS, /* which spares a search of every module's BTF */
	.optional_events = UINT32_MAX,
	.events = events,
	.event_count = GS_COUNT_OF(events),
	.tracepoints = tracepoints,
	.tracepoint_count = GS_COUNT_OF(tracepoints),
	.create_decoder = create_decoder,
	.open_skeleton = open_waits_skeleton,
};
