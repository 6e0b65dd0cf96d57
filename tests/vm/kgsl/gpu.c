/* Four rings that preempt each other on one engine, and a fifth, LPAC, on an engine of its own. */
#include <linux/hrtimer.h>
#include <linux/module.h>

#include "standin.h"

#define RINGS 5
#define LPAC_RING 4
#define SWITCH_NS 4000 /* a preemption's cost, which is in nobody's `active` */

static uint tick_bits = 64; /* 32 as on a4xx to a530; 0 as on a3xx */
module_param(tick_bits, uint, 0444);
static bool preempts = true;
module_param(preempts, bool, 0444);
/* The CPU reads the power controller's counter, and batches are stamped by the command processor's.
 */
static int stamps_ahead_us;
module_param(stamps_ahead_us, int, 0644);

static struct engine {
	struct hrtimer timer;
	struct standin_batch *running;
	bool hung;
} engines[2];
static struct list_head rings[RINGS];
static LIST_HEAD(finished_batches);
static DEFINE_RAW_SPINLOCK(lock);
static void (*tell_finished)(void);
static u64 tick_offset = 4700000000000ULL, units;

/* 19.2 MHz, and 200 ppm fast, so that one anchor will not do. */
static u64 ticks_at(u64 time_ns)
{
	const u64 ticks = time_ns * 12 / 625;

	return tick_bits ? (tick_offset + ticks + ticks / 5000) & GENMASK_ULL(tick_bits - 1, 0) : 0;
}

static u64 stamp_at(u64 time_ns)
{
	return ticks_at(time_ns + (s64)stamps_ahead_us * NSEC_PER_USEC);
}

u64 gpu_ticks(void)
{
	return ticks_at(ktime_get_ns());
}

void gpu_set_ticks(u64 ticks)
{
	tick_offset += ticks - gpu_ticks();
}

static u64 units_of(const struct standin_batch *batch, u64 active_ns)
{
	return active_ns * batch->request.rate / NSEC_PER_USEC;
}

static u64 stretch_ns(const struct standin_batch *batch, u64 now_ns)
{
	return now_ns > batch->since_ns ? now_ns - batch->since_ns : 0;
}

static void stop(struct engine *engine, u64 now_ns)
{
	struct standin_batch *batch = engine->running;
	const u64 ran_ns = stretch_ns(batch, now_ns);

	units += units_of(batch, batch->active_ns + ran_ns) - units_of(batch, batch->active_ns);
	batch->active_ns += ran_ns;
	batch->left_ns -= min(batch->left_ns, ran_ns);
	engine->running = NULL;
}

u64 gpu_units(void)
{
	unsigned long flags;
	u64 total;

	raw_spin_lock_irqsave(&lock, flags);
	total = units;
	for (size_t i = 0; i < ARRAY_SIZE(engines); i++) {
		const struct standin_batch *batch = engines[i].running;

		if (batch)
			total += units_of(batch,
					  batch->active_ns + stretch_ns(batch, ktime_get_ns())) -
				 units_of(batch, batch->active_ns);
	}
	raw_spin_unlock_irqrestore(&lock, flags);
	return total;
}

static void run_best(struct engine *engine, u64 now_ns)
{
	const int last_ring = engine == engines ? LPAC_RING - 1 : LPAC_RING;
	struct standin_batch *best = NULL;

	for (int ring = engine == engines ? 0 : LPAC_RING; !best && ring <= last_ring; ring++)
		best = list_first_entry_or_null(&rings[ring], struct standin_batch, link);
	if (!best || best == engine->running || engine->hung)
		return;
	if (engine->running) {
		engine->running->preempted = true;
		stop(engine, now_ns);
		now_ns += SWITCH_NS;
	}
	if (!best->first_ns) {
		best->first_ns = now_ns;
		best->facts.start = stamp_at(now_ns);
		best->units_before = units;
	}
	best->since_ns = now_ns;
	best->due_ns = now_ns + best->left_ns;
	engine->running = best;
	hrtimer_start(&engine->timer, ns_to_ktime(best->due_ns), HRTIMER_MODE_ABS_HARD);
}

static enum hrtimer_restart batch_due(struct hrtimer *timer)
{
	struct engine *engine = container_of(timer, struct engine, timer);
	struct standin_batch *batch;
	u64 now_ns;

	raw_spin_lock(&lock);
	batch = engine->running;
	now_ns = ktime_get_ns();
	if (batch && now_ns >= batch->due_ns) {
		stop(engine, now_ns);
		batch->end_ns = now_ns;
		batch->units_after = units;
		batch->facts.retire = stamp_at(now_ns);
		/* A real one is 2 to 6 ticks below the span, with no preemption at all. */
		batch->facts.active = ticks_at(now_ns) - ticks_at(now_ns - batch->active_ns) - 2 -
				      batch->facts.timestamp % 5;
		batch->facts.active &= U32_MAX;
		engine->hung = standin_hwsched && standin_faults(batch);
		list_move_tail(&batch->link, &finished_batches);
		run_best(engine, now_ns);
	}
	raw_spin_unlock(&lock);
	tell_finished();
	return HRTIMER_NORESTART;
}

void gpu_submit(struct standin_batch *batch)
{
	unsigned long flags;

	batch->left_ns = (u64)batch->request.duration_us * NSEC_PER_USEC;
	batch->first_ns = batch->active_ns = 0;
	batch->facts.to_ring = standin_hwsched ? gpu_ticks() : 0;
	raw_spin_lock_irqsave(&lock, flags);
	list_add_tail(&batch->link, &rings[preempts ? batch->facts.ring : 0]);
	run_best(&engines[preempts && batch->facts.ring == LPAC_RING], ktime_get_ns());
	raw_spin_unlock_irqrestore(&lock, flags);
}

void gpu_recover(const struct standin_context *dead, struct list_head *dropped)
{
	struct standin_batch *batch, *next;
	unsigned long flags;

	raw_spin_lock_irqsave(&lock, flags);
	for (int ring = 0; ring < RINGS; ring++)
		list_for_each_entry_safe(batch, next, &rings[ring],
					 link) if (batch->context == dead)
			list_move_tail(&batch->link, dropped);
	for (size_t i = 0; i < ARRAY_SIZE(engines); i++) {
		engines[i].hung = false;
		run_best(&engines[i], ktime_get_ns());
	}
	raw_spin_unlock_irqrestore(&lock, flags);
}

/* The software dispatcher empties ring 0 first, whichever ring ran first. */
struct standin_batch *gpu_take_finished(void)
{
	struct standin_batch *batch = NULL, *other;
	unsigned long flags;

	raw_spin_lock_irqsave(&lock, flags);
	list_for_each_entry(other, &finished_batches,
			    link) if (!batch || (preempts && !standin_hwsched &&
						 other->facts.ring < batch->facts.ring)) batch =
		other;
	if (batch)
		list_del(&batch->link);
	raw_spin_unlock_irqrestore(&lock, flags);
	return batch;
}

void gpu_init(void (*finished)(void))
{
	tell_finished = finished;
	for (int ring = 0; ring < RINGS; ring++)
		INIT_LIST_HEAD(&rings[ring]);
	for (size_t i = 0; i < ARRAY_SIZE(engines); i++) {
		hrtimer_init(&engines[i].timer, CLOCK_MONOTONIC, HRTIMER_MODE_ABS_HARD);
		engines[i].timer.function = batch_due;
	}
}

void gpu_exit(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(engines); i++)
		hrtimer_cancel(&engines[i].timer);
}
