/*
 * Engines that run requests by priority, with preemption, and report them as i915 does: through
 * execlists' two ports, or with guc=1 by handing each to firmware.
 */
#include <linux/delay.h>
#include <linux/dma-fence.h>
#include <linux/hrtimer.h>

#include "files.h"

#define PREEMPTION_US 20

enum pipe { NO_PIPE = -1, PIPE_A };

struct i915_sched_node {
	struct list_head link;
	u32 semaphores;
};

struct i915_request {
	struct dma_fence fence;
	struct i915_sched_node sched;
	struct engine *engine;
	u16 class, instance;
	int priority;
	pid_t pid;
	bool executed, completed, wants_signal;
	u64 left_ns, gpu_ns;
};

static struct engine {
	const char *name;
	u16 class, instance;
	struct list_head queue;
	struct i915_request *ports[2], *running;
	u64 since_ns, busy_ns, last_context;
	struct hrtimer timer;
} engines[] = { { "rcs0", 0, 0 }, { "vcs0", 2, 0 }, { "vcs1", 2, 1 } };

static u32 card_minor;
static bool guc;
module_param(guc, bool, 0);

#define CREATE_TRACE_POINTS
#include "i915_trace.h"

#ifdef LOW_LEVEL_TRACEPOINTS
#define LOW_LEVEL(event, request, extra) trace_i915_request_##event(request, extra)
#else
#define LOW_LEVEL(event, request, extra) ((void)(request))
#endif

static void stop_running(struct engine *engine)
{
	const u64 ran_ns = ktime_get_ns() - engine->since_ns;

	engine->running->left_ns -= min(ran_ns, engine->running->left_ns);
	engine->running->gpu_ns += ran_ns;
	engine->busy_ns += ran_ns;
	engine->running = NULL;
}

static void run_first(struct engine *engine)
{
	struct i915_request *first =
		list_first_entry_or_null(&engine->queue, struct i915_request, sched.link);

	if (!first || first == engine->running)
		return;
	if (engine->running) {
		udelay(PREEMPTION_US);
		stop_running(engine);
	}
	if (engine->last_context && engine->last_context != first->fence.context)
		TELL("switch %d %s\n", first->pid, engine->name);
	engine->last_context = first->fence.context;
	engine->running = first;
	engine->since_ns = ktime_get_ns();
	hrtimer_start(&engine->timer, ns_to_ktime(first->left_ns), HRTIMER_MODE_REL);
}

static void execute(struct i915_request *request)
{
	if (request->executed)
		return;
	request->executed = true;
	if (!guc)
		request->instance = request->engine->instance;
	LOW_LEVEL(execute, request, 0);
	if (guc) {
		LOW_LEVEL(in, request, 0);
		LOW_LEVEL(guc_submit, request, 0);
	}
}

/* A port takes a run of one context's requests, and is known by the last of them. */
static void fill_ports(struct engine *engine, struct i915_request *ports[2])
{
	struct i915_request *request;
	int port = 0;

	list_for_each_entry(request, &engine->queue, sched.link)
	{
		port += ports[port] && ports[port]->fence.context != request->fence.context;
		if (port == 2)
			return;
		execute(request);
		ports[port] = request;
	}
}

/* As the driver's tasklet, it writes the ports before it reports what has left them. */
static void schedule_engine(struct engine *engine, struct i915_request *finished)
{
	struct i915_request *ports[2] = { NULL, NULL };
	bool rewritten;

	if (guc) {
		run_first(engine);
		return;
	}
	fill_ports(engine, ports);
	rewritten = memcmp(ports, engine->ports, sizeof(ports));
	for (int port = 1; rewritten && port >= 0; port--)
		if (ports[port])
			LOW_LEVEL(in, ports[port], port);
	if (finished)
		LOW_LEVEL(out, finished, true);
	run_first(engine);
	for (int port = 0; rewritten && port < 2; port++)
		if (engine->ports[port])
			LOW_LEVEL(out, engine->ports[port], false);
	memcpy(engine->ports, ports, sizeof(ports));
}

static enum hrtimer_restart on_completion(struct hrtimer *timer)
{
	struct engine *engine = container_of(timer, struct engine, timer);
	struct i915_request *request;
	bool leaves_port;

	spin_lock(&gpu_lock);
	request = engine->running;
	stop_running(engine);
	list_del(&request->sched.link);
	request->completed = true;
	TELL("job %d %s %llu %llu %llu %d\n", request->pid, engine->name, request->fence.context,
	     request->fence.seqno, request->gpu_ns, request->sched.semaphores != 0);
	if (request->wants_signal)
		dma_fence_signal_locked(&request->fence);
	leaves_port = engine->ports[0] == request;
	if (leaves_port) {
		engine->ports[0] = engine->ports[1];
		engine->ports[1] = NULL;
	}
	schedule_engine(engine, leaves_port ? request : NULL);
	spin_unlock(&gpu_lock);
	return HRTIMER_NORESTART;
}

static void add_request(struct i915_request *request)
{
	struct i915_request *next;

	spin_lock_irq(&gpu_lock);
	trace_i915_request_add(request, 0);
	LOW_LEVEL(submit, request, 0);
	list_for_each_entry(next, &request->engine->queue,
			    sched.link) if (next->priority < request->priority) break;
	list_add_tail(&request->sched.link, &next->sched.link);
	if (guc)
		execute(request);
	schedule_engine(request->engine, NULL);
	spin_unlock_irq(&gpu_lock);
}
