/* What processes ask of the stand-in. Its fences are the kernel's own, with i915's lazy signalling.
 */
#include "engines.h"

#define MOST_IN_A_BURST 8
#define VIRTUAL_INSTANCE 65534

static struct platform_device *card;

static struct i915_request *request_of(struct dma_fence *fence)
{
	return container_of(fence, struct i915_request, fence);
}

static const char *fence_name(struct dma_fence *fence)
{
	return "0000:00:02.0";
}

static bool enable_signalling(struct dma_fence *fence)
{
	request_of(fence)->wants_signal = true;
	return !request_of(fence)->completed;
}

static long wait_for_request(struct dma_fence *fence, bool interruptible, long timeout)
{
	u64 since_ns;

	if (dma_fence_is_signaled(fence))
		return timeout;
	since_ns = ktime_get_ns();
	UNINTERRUPTED(trace_i915_request_wait_begin(request_of(fence), 1));
	dma_fence_default_wait(fence, false, timeout);
	UNINTERRUPTED(trace_i915_request_wait_end(request_of(fence), 0));
	spin_lock_irq(&gpu_lock);
	TELL("wait %d %llu\n", current->tgid, ktime_get_ns() - since_ns);
	spin_unlock_irq(&gpu_lock);
	return timeout;
}

static const struct dma_fence_ops fence_operations = { .get_driver_name = fence_name,
						       .get_timeline_name = fence_name,
						       .enable_signaling = enable_signalling,
						       .wait = wait_for_request };

/* Traits: p, its ends are signalled promptly; h, high priority; v, on a virtual engine; s, each
 * burst's first waits on a semaphore; k, it is the kernel's own. */
static void run_burst(struct engine *engine, u64 context, u32 first_seqno, u32 count, u32 length_us,
		      const char *traits)
{
	struct i915_request *requests[MOST_IN_A_BURST];

	for (u32 i = 0; i < count; i++) {
		struct i915_request *request = kzalloc(sizeof(*request), GFP_KERNEL | __GFP_NOFAIL);

		*request = (struct i915_request){
			.engine = engine,
			.class = engine->class,
			.instance = strchr(traits, 'v') ? VIRTUAL_INSTANCE : engine->instance,
			.priority = !!strchr(traits, 'h'),
			.pid = strchr(traits, 'k') ? 0 : current->tgid,
			.left_ns = (u64)length_us * NSEC_PER_USEC,
		};
		dma_fence_init(&request->fence, &fence_operations, &gpu_lock, context,
			       first_seqno + i);
		if (request->pid)
			UNINTERRUPTED(trace_i915_request_queue(request, 0));
		request->sched.semaphores = !i && strchr(traits, 's') ? 6 : 0;
		add_request(request);
		if (strchr(traits, 'p'))
			dma_fence_enable_sw_signaling(&request->fence);
		requests[i] = request;
	}
	if (strchr(traits, 'k'))
		while (!READ_ONCE(requests[count - 1]->completed))
			usleep_range(500, 500);
	else
		dma_fence_wait(&requests[count - 1]->fence, false);
	for (u32 i = 0; i < count; i++) {
		UNINTERRUPTED(trace_i915_request_retire(requests[i], 0));
		dma_fence_signal(&requests[i]->fence);
		dma_fence_put(&requests[i]->fence);
	}
}

/* Waits for someone else's request. */
static void watch(struct engine *engine)
{
	struct dma_fence *fence = NULL;

	while (!fence) {
		usleep_range(100, 100);
		spin_lock_irq(&gpu_lock);
		if (engine->running && engine->running->left_ns > ktime_get_ns() -
									  engine->since_ns +
									  300 * NSEC_PER_USEC)
			fence = dma_fence_get(&engine->running->fence);
		spin_unlock_irq(&gpu_lock);
	}
	dma_fence_wait(fence, false);
	dma_fence_put(fence);
}

/* Three flips, and two updates that are none. */
static void flip(void)
{
	const char *device = dev_name(&card->dev);

	trace_intel_plane_async_flip(device, "plane 1A", false);
	trace_intel_plane_update_arm(device, "plane 1A", false);
	trace_intel_plane_async_flip(device, "plane 1A", true);
	trace_intel_plane_update_arm(device, "primary B", false);
	trace_intel_plane_update_arm(device, "cursor A", false);
}

static int carry_out(const char *command)
{
	u32 engine, bursts, count, length_us, pause_us;
	char traits[8];
	u64 context;

	if (!strcmp(command, "flip\n")) {
		flip();
		return 0;
	}
	if (!strcmp(command, "watch\n")) {
		watch(&engines[0]);
		return 0;
	}
	/* NOLINTNEXTLINE(cert-err34-c): the count of fields is checked */
	if (sscanf(command, "run %u %u %u %u %u %7s", &engine, &bursts, &count, &length_us,
		   &pause_us, traits) != 6 ||
	    engine >= ARRAY_SIZE(engines) || !count || count > MOST_IN_A_BURST)
		return -EINVAL;
	context = dma_fence_context_alloc(1);
	for (u32 burst = 0; burst < bursts; burst++) {
		run_burst(&engines[engine], context, 1 + burst * count, count, length_us, traits);
		usleep_range(pause_us, pause_us);
	}
	return 0;
}
