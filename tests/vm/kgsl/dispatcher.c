/* Contexts and their queues, firing each event in the task that kgsl fires it in. */
#include <linux/kthread.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "standin.h"

#define MOST_CONTEXTS 64
#define MOST_IN_FLIGHT 6
#define MOST_TRUTHS 8192
#define MARKER_FLAG 0x2
#define REPLAYED 0x2

enum outcome { RAN, FAULTED, DROPPED };

static struct standin_context *contexts[MOST_CONTEXTS];
static struct task_struct *worker, *hwsched_worker;
static DECLARE_WAIT_QUEUE_HEAD(progress);
static DECLARE_WAIT_QUEUE_HEAD(news);
static bool has_news;
static int in_flight;
static bool clock_is_high;
static struct truth {
	u32 pid, context, timestamp, outcome, preempted;
	u64 start_ns, end_ns, active_ns, units;
} truths[MOST_TRUTHS];
static uint truth_count;
static u64 waited_ns[MOST_CONTEXTS];

static void release(struct standin_batch *batch, enum outcome outcome)
{
	const bool is_job = batch->request.kind <= STANDIN_FAULTING_BATCH || batch->first_ns;

	if (is_job && !WARN_ON_ONCE(truth_count == MOST_TRUTHS))
		truths[truth_count++] =
			(struct truth){ batch->context->pid,
					batch->facts.id,
					batch->facts.timestamp,
					outcome,
					batch->preempted,
					batch->first_ns,
					batch->end_ns,
					batch->active_ns,
					batch->active_ns * batch->request.rate / NSEC_PER_USEC };
	batch->context->left--;
	kfree(batch);
	wake_up_all(&progress);
}

static void drop_queue(struct standin_context *context)
{
	for (struct list_head *link = context->queue.next, *next; link != &context->queue;
	     link = next) {
		next = link->next;
		release(list_entry(link, struct standin_batch, link), DROPPED);
	}
	INIT_LIST_HEAD(&context->queue);
}

static void destroy_if_unused(struct standin_context *context)
{
	if (!context->detached || context->on_gpu)
		return;
	standin_trace(DESTROY, &context->facts);
	contexts[context->facts.id] = NULL;
	kfree(context);
}

static void send(struct standin_batch *batch)
{
	struct standin_facts sync = batch->facts;

	if (!clock_is_high)
		standin_trace(PWRLEVEL, &(struct standin_facts){ .hz = 585000000 });
	clock_is_high = true;
	batch->facts.inflight = ++in_flight;
	batch->context->on_gpu++;
	sync.ticks = batch->facts.ticks = gpu_ticks();
	/* The software dispatcher's sync event has the last timestamp queued, not this batch's. */
	if (!standin_hwsched)
		sync.timestamp = batch->context->facts.timestamp;
	standin_trace(SYNC, &sync);
	gpu_submit(batch);
	standin_trace(SUBMITTED, &batch->facts);
}

static void retire_by_cpu(struct standin_batch *batch)
{
	batch->facts.inflight = -1;
	if (!standin_hwsched)
		standin_trace(RETIRED, &batch->facts);
	release(batch, RAN);
}

static void trace_point(const struct standin_batch *sync, bool met)
{
	const struct standin_facts facts = { .id = sync->facts.id,
					     .on_context = sync->request.on_context,
					     .timestamp = sync->request.timestamp,
					     .fence = (u32)sync->due_ns };

	if (facts.on_context)
		standin_trace(met ? TIMESTAMP_MET : TIMESTAMP_ADDED, &facts);
	else
		standin_trace(met ? FENCE_MET : FENCE_ADDED, &facts);
}

static bool is_met(const struct standin_batch *sync)
{
	const struct standin_context *other = contexts[sync->request.on_context % MOST_CONTEXTS];

	return other ? other->retired_timestamp >= sync->request.timestamp :
		       ktime_get_ns() >= sync->due_ns;
}

/* Gives whether anything moved. */
static bool issue_one(struct standin_context *context)
{
	struct standin_batch *batch =
		list_first_entry_or_null(&context->queue, struct standin_batch, link);
	enum standin_kind kind;

	if (!batch || in_flight >= MOST_IN_FLIGHT)
		return false;
	kind = batch->request.kind;
	if (kind == STANDIN_SYNC_OBJECT && !is_met(batch))
		return false;
	/* A marker behind work waits for it to end, unless more work comes and takes it along. */
	if (kind == STANDIN_MARKER && context->on_gpu && list_is_singular(&context->queue))
		return false;
	list_del(&batch->link);
	if (kind == STANDIN_SYNC_OBJECT) {
		trace_point(batch, true);
		release(batch, RAN);
	} else if (kind == STANDIN_MARKER && !context->on_gpu) {
		retire_by_cpu(batch);
	} else {
		send(batch);
	}
	return true;
}

/* Whoever gets here submits for every context, not just its own. */
static void issue(void)
{
	for (bool moved = true; moved;) {
		moved = false;
		for (int id = 1; id < MOST_CONTEXTS; id++)
			moved |= contexts[id] && issue_one(contexts[id]);
	}
}

static void retire(struct standin_batch *batch)
{
	struct standin_context *context = batch->context;
	const bool faults = batch->request.kind == STANDIN_FAULTING_BATCH;
	struct standin_facts facts = batch->facts;

	facts.inflight = in_flight--;
	context->on_gpu--;
	if (faults && !batch->replayed)
		standin_trace(FAULT, &facts);
	if (faults && !batch->replayed && !standin_hwsched) {
		batch->replayed = true;
		send(batch);
		return;
	}
	facts.recovery = batch->replayed ? REPLAYED : 0;
	if (standin_hwsched)
		facts.flags = facts.inflight = 0;
	if (faults && standin_hwsched) {
		context->invalid = true;
		standin_trace(INVALIDATE, &facts);
		drop_queue(context);
	} else {
		context->retired_timestamp = facts.timestamp;
		standin_trace(RETIRED, &facts);
		profiler_note(batch);
	}
	release(batch, faults ? FAULTED : RAN);
	destroy_if_unused(context);
}

static int work(void *unused)
{
	while (!kthread_should_stop()) {
		struct standin_batch *batch;

		WRITE_ONCE(has_news, false);
		mutex_lock(&standin_mutex);
		while ((batch = gpu_take_finished()))
			retire(batch);
		issue();
		mutex_unlock(&standin_mutex);
		wait_event_interruptible_hrtimeout(news, READ_ONCE(has_news), 2 * NSEC_PER_MSEC);
	}
	return 0;
}

static int idle(void *unused)
{
	while (!kthread_should_stop())
		schedule_timeout_interruptible(HZ);
	return 0;
}

static void wake_worker(void)
{
	WRITE_ONCE(has_news, true);
	wake_up(&news);
}

static long create(struct file *file, struct standin_context_request __user *argument)
{
	struct standin_context_request request;
	struct standin_context *context;

	if (copy_from_user(&request, argument, sizeof(request)))
		return -EFAULT;
	for (request.id = 1; request.id < MOST_CONTEXTS && contexts[request.id];)
		request.id++;
	context = request.id < MOST_CONTEXTS ? kzalloc(sizeof(*context), GFP_KERNEL) : NULL;
	if (!context)
		return -ENOSPC;
	INIT_LIST_HEAD(&context->queue);
	context->file = file;
	context->pid = current->tgid;
	context->tid = current->pid;
	context->facts = (struct standin_facts){ .id = request.id,
						 .priority = request.priority % 16,
						 .type = request.type,
						 .ring = request.priority / 4 };
	contexts[request.id] = context;
	standin_trace(CREATE, &context->facts);
	return put_user(request.id, &argument->id);
}

static void detach(struct standin_context *context)
{
	standin_trace(DETACH, &context->facts);
	context->detached = true;
	context->file = NULL;
	drop_queue(context);
	destroy_if_unused(context);
}

static long submit(struct standin_context *context, const struct standin_submit_request *request)
{
	struct standin_batch *batch = context->invalid ? NULL : kzalloc(sizeof(*batch), GFP_KERNEL);

	if (!batch)
		return -EDEADLK;
	if (request->kind != STANDIN_SYNC_OBJECT)
		context->facts.timestamp = request->timestamp;
	*batch = (struct standin_batch){ .context = context,
					 .request = *request,
					 .facts = context->facts };
	batch->facts.timestamp = request->kind == STANDIN_SYNC_OBJECT ? 0 : request->timestamp;
	batch->facts.flags = request->kind == STANDIN_MARKER ? MARKER_FLAG : 0;
	batch->due_ns = ktime_get_ns() + (u64)request->duration_us * NSEC_PER_USEC;
	if (!context->left++ && request->kind == STANDIN_MARKER) {
		retire_by_cpu(batch);
		return 0;
	}
	if (request->kind == STANDIN_SYNC_OBJECT)
		trace_point(batch, false);
	list_add_tail(&batch->link, &context->queue);
	standin_trace(QUEUED, &batch->facts);
	issue();
	return 0;
}

static long wait_for_room(struct standin_context *context, u32 fewer_than)
{
	const u64 start_ns = ktime_get_ns();
	long result;

	standin_trace(WAIT_ENTRY, &context->facts);
	mutex_unlock(&standin_mutex);
	result = wait_event_interruptible(progress, context->left < fewer_than);
	mutex_lock(&standin_mutex);
	waited_ns[context->facts.id] += ktime_get_ns() - start_ns;
	standin_trace(WAIT_EXIT, &context->facts);
	return result;
}

long dispatcher_ioctl(struct file *file, unsigned int command, unsigned long argument)
{
	struct standin_submit_request request = { .context = argument };
	struct standin_context *context;

	if (command == STANDIN_CREATE)
		return create(file, (struct standin_context_request __user *)argument);
	if (command != STANDIN_DESTROY &&
	    copy_from_user(&request, (void __user *)argument, sizeof(request)))
		return -EFAULT;
	context = request.context < MOST_CONTEXTS ? contexts[request.context] : NULL;
	if (!context || context->file != file)
		return -EINVAL;
	if (command == STANDIN_SUBMIT)
		return submit(context, &request);
	if (command == STANDIN_DESTROY) {
		detach(context);
		return 0;
	}
	return wait_for_room(context, request.timestamp);
}

void dispatcher_close(const struct file *file)
{
	for (int id = 1; id < MOST_CONTEXTS; id++)
		if (contexts[id] && contexts[id]->file == file)
			detach(contexts[id]);
}

void dispatcher_show_truth(struct seq_file *file)
{
	for (const struct truth *t = truths; t < truths + truth_count; t++)
		seq_printf(file, "batch %u %u %u %u %u %llu %llu %llu %llu\n", t->pid, t->context,
			   t->timestamp, t->outcome, t->preempted, t->start_ns, t->end_ns,
			   t->active_ns, t->units);
	for (int id = 1; id < MOST_CONTEXTS; id++)
		if (waited_ns[id])
			seq_printf(file, "waited %d %llu\n", id, waited_ns[id]);
}

void dispatcher_forget_truth(void)
{
	truth_count = 0;
	memset(waited_ns, 0, sizeof(waited_ns));
	clock_is_high = false;
}

int dispatcher_init(void)
{
	gpu_init(wake_worker);
	worker = kthread_run(work, NULL, standin_hwsched ? "gmu_f2h" : "kgsl_dispatcher");
	hwsched_worker = kthread_run(idle, NULL, standin_hwsched ? "kgsl_hwsched" : "kgsl-events");
	if (IS_ERR(worker) || IS_ERR(hwsched_worker))
		return -ENOMEM;
	sched_set_fifo(worker);
	return 0;
}

void dispatcher_exit(void)
{
	gpu_exit();
	kthread_stop(worker);
	kthread_stop(hwsched_worker);
}
