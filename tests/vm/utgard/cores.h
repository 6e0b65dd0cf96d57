/* A vertex processor and four fragment processors, scheduled from their interrupts. */
#include <linux/completion.h>
#include <linux/hrtimer.h>

#include "../i915/files.h"

#define CREATE_TRACE_POINTS
#include "utgard_trace.h"

#define CORES 5
#define CACHES 2
#define NO_EVENT U32_MAX
#define HEAP_WAIT_US 300

enum { SINGLE, START, STOP, SUSPEND, RESUME };
enum { VERTEX, FRAGMENT };

struct job {
	struct list_head link;
	struct job *next; /* is queued when this one ends */
	struct completion *done;
	pid_t pid, tid;
	u32 kind, flush, length_us, events[2];
	u32 parts, started, ended;
	bool needs_heap;
};

static struct core {
	struct hrtimer timer;
	struct job *job;
	u64 since_ns, gpu_ns; /* the first is 0 while it waits for a heap */
	u32 length_us;
} cores[CORES];

static struct list_head queues[2] = { LIST_HEAD_INIT(queues[0]), LIST_HEAD_INIT(queues[1]) };
static u32 cache_events[CACHES][2], cache_values[CACHES][2];

static void report(u32 index, u32 type, u32 reason, u32 d0, u32 d1, u32 d2)
{
	trace_mali_timeline_event(type << 24 | (index ? 4 + index : 1) << 16 | reason, d0, d1, d2,
				  0);
}

static void report_activity(u32 index, bool active)
{
	const struct job *job = cores[index].job;

	trace_mali_core_active(job->pid, active, !index, index ? index - 1 : 0, 3, job->flush);
}

static void run_for(struct core *core, u32 length_us)
{
	core->since_ns = ktime_get_ns();
	hrtimer_start(&core->timer, ns_to_ktime(length_us * NSEC_PER_USEC), HRTIMER_MODE_REL);
}

static void fill_cores(void)
{
	for (u32 index = 0; index < CORES; index++) {
		struct job *job = list_first_entry_or_null(&queues[index > 0], struct job, link);
		struct core *core = &cores[index];

		if (!job || core->job)
			continue;
		core->job = job;
		core->gpu_ns = 0;
		core->length_us = job->length_us + 50 * job->started;
		if (++job->started == job->parts)
			list_del(&job->link);
		report(index, SINGLE, 2, 3, job->flush, 0);
		run_for(core, core->length_us);
		report(index, START, 0, job->pid, job->tid, 0);
		report_activity(index, true);
	}
}

static void queue_job(struct job *job)
{
	trace_mali_timeline_event(5 + job->kind, job->pid, job->tid, 3, job->flush);
	list_add_tail(&job->link, &queues[job->kind]);
}

static void finish_part(u32 index)
{
	struct core *core = &cores[index];
	struct job *job = core->job;
	u32 counts[2];

	for (int slot = 0; slot < 2; slot++) {
		const u32 cache = index > 0, event = cache_events[cache][slot];

		counts[slot] = job->events[slot] == NO_EVENT ?
				       0 :
				       (job->events[slot] + 1) * core->length_us + index;
		if (event != NO_EVENT) {
			cache_values[cache][slot] += event * core->length_us;
			TELL("cache %u %u\n", event, event * core->length_us);
		}
	}
	report(index, STOP, 0, counts[0], counts[1], job->events[0] | job->events[1] << 8);
	report_activity(index, false);
	TELL("part %d %u %u %llu %d %u %d %u\n", job->pid, job->flush, index, core->gpu_ns,
	     (int)job->events[0], counts[0], (int)job->events[1], counts[1]);
	core->job = NULL;
	if (++job->ended < job->parts)
		return;
	if (job->next)
		queue_job(job->next);
	else
		complete(job->done);
}

static enum hrtimer_restart on_interrupt(struct hrtimer *timer)
{
	struct core *core = container_of(timer, struct core, timer);
	const u32 index = core - cores;

	spin_lock(&gpu_lock);
	trace_mali_timeline_event(START << 24 | 5, 0, 0, index, 0);
	if (!core->since_ns) {
		run_for(core, core->length_us);
		report(index, RESUME, 0, 0, 0, 0);
		report_activity(index, true);
	} else if (core->job->needs_heap) {
		core->gpu_ns += ktime_get_ns() - core->since_ns;
		report(index, SUSPEND, 0, 0, 0, 0);
		core->job->needs_heap = false;
		run_for(core, HEAP_WAIT_US);
		core->since_ns = 0;
	} else {
		core->gpu_ns += ktime_get_ns() - core->since_ns;
		finish_part(index);
		fill_cores();
	}
	trace_mali_timeline_event(STOP << 24 | 5, 0, 0, index, 0);
	spin_unlock(&gpu_lock);
	return HRTIMER_NORESTART;
}
